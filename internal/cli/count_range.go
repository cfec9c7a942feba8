package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A countRange is a flag such as 1:9, or 3 for 3:3.
type countRange struct{ least, most *int }

func (r countRange) String() string { return fmt.Sprintf("%d:%d", *r.least, *r.most) }
func (r countRange) Type() string   { return "FROM:TO" }

func (r countRange) Set(text string) error {
	from, to, isRange := strings.Cut(text, ":")
	if !isRange {
		to = from
	}
	least, leastErr := strconv.Atoi(strings.TrimSpace(from))
	most, mostErr := strconv.Atoi(strings.TrimSpace(to))
	if leastErr != nil || mostErr != nil || least < 1 || most < least {
		return errors.New("it must be a rising range of counts such as 1:5, or one count such as 3")
	}
	*r.least, *r.most = least, most
	return nil
}
