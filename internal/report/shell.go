package report

import (
	"strings"
	"unicode"

	"github.com/occam/occam/internal/spell"
)

// shellWord quotes an argument, if need be, so that a POSIX shell would read it back.
func shellWord(arg string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:,=+@%", r)
	}
	switch {
	case spell.Terminal(arg) != arg:
		return "$'" + spell.Terminal(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(arg)) + "'"
	case arg == "" || arg[0] == '=' || strings.ContainsFunc(arg, special):
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return arg
}
