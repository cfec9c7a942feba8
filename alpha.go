package occam

// DefaultAlpha is the rate of false rejections that is allowed unless another is asked for.
const DefaultAlpha = 0.05

// CheckAlpha refuses a rate of false rejections that is not between 0 and 1.
func CheckAlpha(alpha float64) error {
	if !(0 < alpha && alpha < 1) {
		return BadSetting("--alpha is %v, but must lie between 0 and 1, such as 0.05", alpha)
	}
	return nil
}
