package hypothesis_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

func TestAnOverlookedUnitLeadsTheAnswer(t *testing.T) {
	arm, x := levels("arm", "a,a,a,a,a,a,b,b,b,b,b,b"), numbers("x", 1, 2, 3, 4, 5, 6, 4, 5, 6, 7, 8, 10)
	users := levels("user_id", "p,p,q,q,r,r,s,s,t,t,u,u")
	for name, c := range map[string]struct {
		test Test
		id   table.Column
		want bool
	}{
		"users":            {Test{By: "arm"}, users, true},
		"numbered users":   {Test{By: "arm", Values: []string{"x"}}, numbers("ID", 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6), true},
		"one sample":       {Test{Values: []string{"x"}}, users, true},
		"named as a unit":  {Test{By: "arm", Unit: "user_id"}, users, false},
		"ignored":          {Test{By: "arm", Ignore: []string{"user_id"}}, users, false},
		"never repeated":   {Test{By: "arm"}, levels("row_id", "a,b,c,d,e,f,g,h,i,j,k,l"), false},
		"across the arms":  {Test{By: "arm"}, levels("shop_id", "p,p,q,r,s,t,p,q,r,s,t,t"), false},
		"the arm, recoded": {Test{By: "arm"}, levels("arm_id", "7,7,7,7,7,7,8,8,8,8,8,8"), false},
	} {
		result := run(c.test, arm, x, c.id).Result()
		warned := slices.ContainsFunc(result.Warnings, func(w occam.Warning) bool { return w.Code == "repeats" })
		if warned != c.want || strings.HasPrefix(result.Answer, "Rows repeat the same "+c.id.Name) != c.want {
			t.Errorf("%s: the answer is %q, with the warnings %v", name, result.Answer, result.Warnings)
		}
	}
}

func TestAnAnswerOwnsUpWhenItsBayesFactorDisagrees(t *testing.T) {
	data := []table.Column{levels("arm", "a,a,a,b,b,b"), levels("plan", "x,y,z,x,y,z"), numbers("score", 1, 2, 30, 31, 32, 60),
		numbers("n", 1e6, 1e6, 1e6, 1e6+3500, 1e6, 1e6-3500)}
	for values, want := range map[string]string{
		"plan":       "The mix of plan appears to differ between the groups of arm, though the evidence is weak.",
		"plan score": "The evidence is weak for plan, where the Bayes factor or the interval leaves room for the null.",
	} {
		if answer := run(Test{By: "arm", Count: "n", Values: strings.Fields(values)}, data...).Result().Answer; !strings.Contains(answer, want) {
			t.Errorf("the answer is %q, want %q", answer, want)
		}
	}
	even := run(Test{By: "arm", Values: []string{"ok"}}, levels("arm", "a,a,b,b"), numbers("ok", 0, 0, 0, 0)).Result().Answer
	if !strings.HasSuffix(even, "favours neither side.") {
		t.Errorf("the answer is %q", even)
	}
}

func TestAShareWithinUnitsIsTestedAgainstAHalf(t *testing.T) {
	found := run(Test{Values: []string{"ok"}, Unit: "user"}, levels("user", "p,p,q,q,r,r,s,s"), numbers("ok", 1, 0, 0, 0, 1, 1, 1, 0))
	if got := found.Tests[0]; got.Null != 0.5 || got.PValue != 1 {
		t.Errorf("%+v", got)
	}
}

func TestLiftOverANegativeBaselineStaysOutOfTheAnswer(t *testing.T) {
	found := run(Test{By: "arm"}, levels("arm", "a,a,a,b,b,b"), numbers("x", -10.1, -10, -9.9, -5.1, -5, -4.9))
	near(t, "the lift", found.Tests[0].Lift, -0.5, 1e-12)
	if answer := found.Result().Answer; strings.Contains(answer, "relative") {
		t.Errorf("the answer is %q", answer)
	}
}

func TestSeemingConstantsSayWhatToDo(t *testing.T) {
	for want, column := range map[string]table.Column{
		"squares underflow":  numbers("x", 1e-200, 2e-200, 5e-200),
		`pass --event "yes"`: levels("x", "yes,yes,yes"),
	} {
		_, err := Test{Values: []string{"x"}}.Fit(context.Background(), must(table.New(column)))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestTheWarningOfGapsNamesTheWorst(t *testing.T) {
	columns := []table.Column{levels("arm", "a,a,a,b,b,b,b")}
	for i := range 7 {
		columns = append(columns, levels(fmt.Sprint("m", i), "no,yes,,no,yes,yes,no"))
	}
	columns = append(columns, levels("worst", "no,yes,,no,yes,,"))
	got := fmt.Sprint(run(Test{By: "arm"}, columns...).Warnings)
	if !strings.Contains(got, `: "worst" lacks 3 rows, "m0" lacks 1 row`) || !strings.Contains(got, "3 other columns lack as many or fewer") {
		t.Errorf("the warnings are %s", got)
	}
}
