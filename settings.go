package occam

import (
	"fmt"
	"slices"

	"github.com/occam/occam/internal/phrase"
)

// A SettingError is a fault in what was asked for, not in the data.
type SettingError struct{ Err error }

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// BadSetting formats a [*SettingError].
func BadSetting(format string, args ...any) error {
	return &SettingError{fmt.Errorf(format, args...)}
}

// OneOf refuses a setting that is neither empty nor among those allowed.
func OneOf[T ~string](flag string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, name := range allowed {
		names = append(names, string(name))
	}
	return BadSetting("%s is %.80q, but must be %s", flag, string(value), phrase.Or(names))
}

// DefaultLevel is the mass of an interval unless another is asked for.
const DefaultLevel = 0.95

// CheckLevel refuses an interval mass that is not between 0 and 1.
func CheckLevel(level float64) error {
	if !(0 < level && level < 1) {
		return BadSetting("--level is %v, but must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// DefaultAlpha is the rate of false rejections that is allowed unless another is asked for.
const DefaultAlpha = 0.05

// CheckAlpha refuses a rate of false rejections that is not between 0 and 1.
func CheckAlpha(alpha float64) error {
	if !(0 < alpha && alpha < 1) {
		return BadSetting("--alpha is %v, but must lie between 0 and 1, such as 0.05", alpha)
	}
	return nil
}
