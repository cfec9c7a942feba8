package tablefile

import (
	"math"
	"testing"
	"time"
)

func TestParseNumber(t *testing.T) {
	for mark, cases := range map[byte]map[string]float64{
		'.': {
			"+5": 5, ".5": 0.5, "5.": 5, "1E-3": 0.001, "−3.3": -3.3, "1e−2": 0.01,
			"19.7%": 0.197, "8.2 %": 0.082, "1e1%": 0.1, "-5%": -0.05,
			"$1,010.67": 1010.67, "-$5": -5, "$-5": -5, "US$ 5": 5, "£.5": 0.5, "5 €": 5,
			"(1,234.00)": -1234, "($5)": -5, "$ (5)": -5, "310.75-": -310.75,
			"1'234.5": 1234.5, "1’234": 1234, "1 234 567": 1234567, "12,34,567": 1234567,
			"-inf": math.Inf(-1), "1e999": math.Inf(1), "-1e999": math.Inf(-1),
		},
		',': {"1,5": 1.5, "1.234,5": 1234.5, "1\u00a0234,5": 1234.5, "1\u202f234,5 ₽": 1234.5, "1,5E+3": 1500, "12,5%": 0.125},
	} {
		for cell, want := range cases {
			if got := parseNumber([]byte(cell), mark).value; got != want {
				t.Errorf("%q with the mark %c is %v, want %v", cell, mark, got, want)
			}
		}
	}
	for _, cell := range []string{
		"-", ".", "$", "%", "()", "(-5)", "--5", "$5%", "2-", "1e", "e5", "5 kg", "0x10", "1_000", "A5", "nan",
		"1,23", "1,2345", "0,123", "1234,567", "1,234,", "1,234 567", "1,234,56", "123,45,678", "1,234e2", "1.2.3", "1 2",
	} {
		if got := parseNumber([]byte(cell), '.'); got.valid() {
			t.Errorf("%q is the number %v, want none", cell, got.value)
		}
	}
}

func TestParseTime(t *testing.T) {
	n := notation{orders: anyOrder}
	for want, cells := range map[string][]string{
		"2024-03-14T00:00:00Z": {
			"2024-03-14", "2024/3/14", "2024.03.14", "14/03/2024", "3/14/2024", "14. 3. 2024", "3/14/24", "2024-03-13T24:00",
			"14 Mar 2024", "March 14, 2024", "Mar. 14 2024", "14-MAR-24", "14MAR2024", "2024-Mar-14", "3/14/2024 12:00 AM",
		},
		"2024-03-14T21:05:00Z": {
			"2024-03-14T21:05", "2024-03-14 21:05:00", "2024-03-14T21:05:00Z", "2024-03-14 21:05:00 UTC", "3/14/2024, 9:05 pm",
			"2024-03-15T02:35:00+05:30", "2024-03-14 16:05:00 -0500", "2024-03-14 22:05:00+01",
		},
		"1969-12-31T23:59:59.25Z": {"1969-12-31T23:59:59.25", "31.12.1969 23:59:59,250"},
		"2024-04-01T00:00:00Z":    {"2024-04", "04/2024", "Apr 2024", "Apr-24", "2024 April", "2024Q2", "2024-Q2", "Q2 2024"},
	} {
		instant, _ := time.Parse(time.RFC3339Nano, want)
		for _, cell := range cells {
			if got, err := n.time([]byte(cell)); err != nil || got != float64(instant.UnixMilli())/1000 {
				t.Errorf("%q is %v, %v; want %s", cell, got, err, want)
			}
		}
	}
	for _, cell := range []string{
		"March", "Mar 24", "2024-13", "2024Q5", "1.2.10", "1-2-3", "2024-03-00", "2024-02-30", "14/03-2024", "10:30", "2024-03-14x",
		"2024-03-14 25:00", "2024-03-14 13:00 PM", "2024-03-14 10:00 EST", "2024-03-14 10:00:6", "2024-03-145", "Market 2024",
	} {
		if got, err := n.time([]byte(cell)); err != errNotTime {
			t.Errorf("%q is %v, %v; want no time", cell, got, err)
		}
	}
}
