package occambeam

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A runner passes on only the text of a worker's error, inside much of its own.
const faultMark = "occam says "

func fault(err error) error { return fmt.Errorf("%s%q", faultMark, err.Error()) }

// Cause returns occam's own message, such as the name and line of a bad file,
// from the error of a job. An error that has none comes back as it is.
func Cause(job error) error {
	if job == nil {
		return nil
	}
	_, rest, _ := strings.Cut(job.Error(), faultMark)
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return job
	}
	message, _ := strconv.Unquote(quoted) // it is valid
	return errors.New(message)
}
