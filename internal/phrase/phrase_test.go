package phrase

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	letters := strings.Split("abcdefghijklmn", "")
	columns := []string{"Income", "age", "x", "height_cm"}
	for _, test := range []struct{ got, want string }{
		{And(nil), ""},
		{And(letters[:1]), "a"},
		{And(letters[:2]), "a and b"},
		{Or(letters[:3]), "a, b or c"},
		{And(letters[:13]), "a, b, c, d, e, f, g, h, i, j, k, l and m"},
		{And(letters), "a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
		{Quoted([]string{"a\x1b"})[0], `"a\x1b"`},
		{Quoted([]string{strings.Repeat("é", 99)})[0], `"` + strings.Repeat("é", 80) + `"`},
		{Whole(999), "999"},
		{Whole(int64(1234567)), "1,234,567"},
		{Count(0, "row"), "0 rows"},
		{Count(1, "row"), "1 row"},
		{Count(1200, "row"), "1,200 rows"},
		{Agree(2, "is", "are"), "are"},
		{Suggest("INCOME", columns), `did you mean "Income"?`},
		{Suggest("hieght", columns[:3]), `choose from "Income", "age" or "x"`},
		{Suggest("hieght_cm", columns), `did you mean "height_cm"?`},
		{Suggest("y", columns[2:]), `choose from "x" or "height_cm"`},
		{Suggest("y", nil), "there are none"},
	} {
		if test.got != test.want {
			t.Errorf("got %s, want %s", test.got, test.want)
		}
	}
}

func TestPercentAndOdds(t *testing.T) {
	for want, got := range map[string]string{
		"0%": Percent(0), "under 0.1%": Percent(1e-9), "2.8%": Percent(0.0284), "95%": Percent(0.95), "97.5%": Level(0.975),
		"99.6%": Percent(0.9964), "over 99.9%": Percent(0.99999), "100%": Percent(1),
		"by 1.0 to 1": Odds(0), "by 22,026 to 1": Odds(10), "by 10^2000 to 1": Odds(4604.66),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
