// Package index makes lists of positions, and picks elements by them.
package index

// UpTo returns 0, 1, … n−1.
func UpTo[I int | int32](n int) []I {
	list := make([]I, n)
	for i := range list {
		list[i] = I(i)
	}
	return list
}

// Pick returns a copy of the elements at these positions. A list that is absent stays so.
func Pick[T any, I int | int32](all []T, positions []I) []T {
	if len(all) == 0 {
		return nil
	}
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}
