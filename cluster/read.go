package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A number is a column that is normal within each cluster. It is modelled as (x − Centre)/Scale.
type number struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
}

// columns are those that the mixtures model. One with spikes is both: a factor, and a number that is missing at the spikes.
type columns struct {
	Numbers []number `json:"numbers"`
	Factors []factor `json:"factors"`
}

// rows holds cells by column: standardised numbers, of which NaN is missing, and levels, of which −1 is.
type rows struct {
	numbers [][]float64
	levels  [][]int32
	widths  []int // how many levels each factor has
}

// An input is a table made ready for fitting.
type input struct {
	columns
	rows
	used     []int32 // the rows that count
	skipped  int
	copies   int       // of the skipped
	steps    []float64 // for each number, the least distance between two of its values
	coarse   []string  // the numbers with few values
	jacobian float64   // turns a log density of the standardised rows into one of the data
	warnings []occam.Warning
}

func (in *input) warn(code, format string, args ...any) {
	in.warnings = append(in.warnings, occam.Warn(code, format, args...))
}

func read(ctx context.Context, m Mixture, src table.Source) (*input, error) {
	choice, err := m.Selection.Choose(src.Schema(), -1, nil)
	if err != nil {
		return nil, err
	}
	if err := choice.LeaveOutLabels(ctx, src); err != nil {
		return nil, err
	}
	var times []string
	for _, field := range choice.Fields {
		if field.Kind == table.Times {
			if times = append(times, field.Name); !choice.Optional[field.Name] {
				return nil, occam.BadSetting("%q holds times, which are not clustered; turn it into a number such as an age, or name it in --categorical", field.Name)
			}
		}
	}
	choice.LeaveOut(times, "times", "a column of times; turn it into a number such as an age to use it")
	all, count := table.NewBuilder(choice.Fields), 0
	err = src.Scan(ctx, table.Request{Fields: choice.Fields}, func(batch *table.Batch) (func() error, error) {
		return func() error {
			if all.Append(batch.Columns); batch.Rows > math.MaxInt32-count {
				return errors.New("there are more than 2 billion rows; cluster a sample of them")
			}
			count += batch.Rows
			return nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	if count < 2 && len(choice.Fields) > 0 {
		return nil, fmt.Errorf("clustering needs at least 2 rows, and the table has %d", count)
	}
	in := &input{warnings: choice.Warnings}
	in.blankCopies(all.Columns)
	if err := in.addColumns(m, all.Columns); err != nil {
		return nil, err
	}
	if len(in.Numbers)+len(in.Factors) == 0 {
		return nil, errors.New("no column is left to cluster on: all are constant, empty, identifiers, times or ignored; name some in --features")
	}
	in.chooseRows(count)
	if m.Method != EM && m.MinK < m.MaxK { // the likelihood, and a given number of clusters, are of the rows as they stand
		in.skipRepeats()
	}
	in.skipped = count - len(in.used)
	if err := in.standardise(); err != nil {
		return nil, err
	}
	in.leaveOutAliases()
	in.measure()
	return in, nil
}

// addColumns sorts the columns into numbers and factors, and leaves out those that do not vary.
func (in *input) addColumns(m Mixture, all []table.Column) error {
	counts := map[string]map[string]float64{}
	for _, column := range all {
		if column.Kind == table.Levels {
			counts[column.Name] = countLabels(column)
		}
	}
	sets, err := m.Selection.LevelSets(counts)
	if err != nil {
		return err
	}
	var constant, spiked []string
	for _, column := range all {
		switch set := sets[column.Name]; {
		case len(firstDistinct(column.Values, 2)) == 2:
			if in.addNumbers(column, all, m.Method) {
				spiked = append(spiked, column.Name)
			}
		case set == nil || len(set.Names) < 2:
			constant = append(constant, column.Name)
		case len(set.Names) > table.MaxLevels:
			return fmt.Errorf("column %q has %s, more than the %s allowed; leave it out with --ignore",
				column.Name, phrase.Count(len(set.Names), "level"), phrase.Whole(table.MaxLevels))
		default:
			in.addFactor(factor{Name: column.Name, Levels: set.Names}, column, set)
		}
	}
	if len(constant) > 0 {
		in.warnings = append(in.warnings, table.LeftOut(constant, "constant", "constant or empty"))
	}
	if len(spiked) > 0 {
		in.warn("spikes", "Many rows have just the same value in %s. Such values were read as levels, and any mean or standard deviation is of the other values.",
			quotedList(spiked))
	}
	return nil
}

// addNumbers adds a column of numbers that varies, and reports whether it has spikes.
// Values that a cluster could not single out without being flat become levels.
func (in *input) addNumbers(column table.Column, all []table.Column, method Method) (spiked bool) {
	values, distinct := column.Values, firstDistinct(column.Values, fewValues+1)
	if len(distinct) == 2 {
		in.addFactor(factorOf(column.Name, distinct, false), column, nil)
		return false
	}
	share := spikeShare
	if method == EM || len(distinct) <= fewValues {
		share = pileShare // so that the likelihood is the usual one, and ratings keep their order
	}
	spikes := findSpikes(values, share)
	if spikes != nil && areCopies(values, spikes[0], all) {
		spikes = nil // the table is a few rows repeated
	}
	if spikes != nil && len(distinct) <= fewValues && !fallApart(distinct, spikes) {
		in.addFactor(factorOf(column.Name, distinct, false), column, nil)
		return true
	} else if spikes != nil {
		f := factorOf(column.Name, spikes, true)
		in.addFactor(f, column, nil)
		values = f.others(values)
	}
	in.Numbers, in.numbers = append(in.Numbers, number{Name: column.Name}), append(in.numbers, values)
	return spikes != nil
}

func (in *input) addFactor(f factor, column table.Column, set *table.LevelSet) {
	in.Factors, in.levels, in.widths = append(in.Factors, f), append(in.levels, f.code(column, set)), append(in.widths, len(f.Levels))
}

func countLabels(column table.Column) map[string]float64 {
	byCode, counts := make([]float64, len(column.Labels)+1), map[string]float64{}
	for _, code := range column.Codes {
		byCode[code+1]++
	}
	for code, label := range column.Labels {
		if byCode[code+1] > 0 {
			counts[label] = byCode[code+1]
		}
	}
	return counts
}

// chooseRows leaves out the strays, and the rows with nothing in them, which the copies have by now.
func (in *input) chooseRows(count int) {
	strays, empty := in.findStrays(), -in.copies
	in.used = make([]int32, 0, count)
	for row := range count {
		switch {
		case strays[row]:
			in.blank(int32(row))
		case in.hasNumber(int32(row)), slices.ContainsFunc(in.levels, func(column []int32) bool { return column[row] >= 0 }):
			in.used = append(in.used, int32(row))
		default:
			empty++
		}
	}
	if empty > 0 {
		in.warn("missing", "Skipped %s in which every column is missing.", phrase.Count(empty, "row"))
	}
}

// present returns the values that are not missing; it is values itself if none is.
func present(values []float64) []float64 {
	if !math.IsNaN(simd.Sum(values)) {
		return values
	}
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}

func (in *input) standardise() error {
	var scaled []float64
	for j, column := range in.numbers {
		seen, low, high := present(column), simd.Min(column), simd.Max(column)
		span, n := high-low, float64(len(seen))
		if !(span > 1e-305 && span <= math.MaxFloat64) {
			return fmt.Errorf("column %q runs from %g to %g, which is too wide or too narrow a range; rescale it, or leave it out with --ignore", in.Numbers[j].Name, low, high)
		}
		scaled = bulk.Resized(scaled, len(seen))
		simd.Affine(scaled, seen, low, 1/span, 0)
		mean := simd.Sum(scaled) / n
		simd.Affine(scaled, scaled, mean, 1, 0)
		in.Numbers[j].Centre, in.Numbers[j].Scale = low+mean*span, math.Sqrt(simd.Dot(scaled, scaled)/n)*span
		in.Numbers[j].standardise(column)
	}
	return nil
}

func (n number) standardise(values []float64) { simd.Affine(values, values, n.Centre, 1/n.Scale, 0) }

// measure finds what the fits need to know about each column of numbers.
func (in *input) measure() {
	for j, column := range in.numbers {
		seen := present(column)
		in.jacobian -= float64(len(seen)) * math.Log(in.Numbers[j].Scale)
		values := slices.Compact(sortedSample(seen))
		step := 1.0
		for i := 1; i < len(values); i++ {
			step = min(step, values[i]-values[i-1])
		}
		in.steps = append(in.steps, max(step, 1e-10))
		if len(values) <= fewValues && len(seen) > 2*len(values) {
			in.coarse = append(in.coarse, in.Numbers[j].Name)
		}
	}
}
