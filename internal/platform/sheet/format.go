package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// anyDecimals are shown by the General format.
const anyDecimals = -1

// The ways in which a format shows another number than its cell holds.
const (
	asPercentage = "as a percentage"
	asScaled     = "as another number than it holds"
)

var (
	// formatPiece is a quoted or escaped literal, a bracket, padding, a word with a meaning, or one character.
	formatPiece = regexp.MustCompile(`(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|General|G/標準|AM/PM|A/P|E[+-]0+|.`)
	// scaling is a comma after the last digit, which shows thousands.
	scaling = regexp.MustCompile(`,(\.|$)`)
	elapsed = regexp.MustCompile(`(?i)^\[(h+|m+|s+)\]$`)
)

// format is what a cell's number format says about its value.
type format struct {
	isDate, from1904 bool
	// distorts is empty unless the sheet shows another number than the cell holds.
	distorts string
	decimals int
	// sign is all that is written around the number, and locale the one that a currency's sign came with.
	sign, locale string
	// pattern is set where whole numbers are shown with leading zeros or among letters, as ids are.
	pattern []rune
}

// The digits of a pattern, as characters that no literal has.
const (
	optionalDigit = '\x00'
	paddedDigit   = '\x01'
)

// builtInFormat stands in for the formats that a workbook names only by number.
func builtInFormat(id int) string {
	switch {
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 45 && id <= 47, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return "yyyy"
	case id == 9 || id == 10 || id == 67 || id == 68:
		return "0%"
	}
	return map[int]string{
		1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 41: "#,##0", 43: "#,##0.00",
		5: "$#,##0", 6: "$#,##0", 7: "$#,##0.00", 8: "$#,##0.00", 42: "$#,##0", 44: "$#,##0.00",
	}[id]
}

// readFormat reads the section for positive numbers. Where conditions choose the section, all must mean the same.
func readFormat(code string) *format {
	const longestCode = 1000
	if len(code) > longestCode {
		return &format{distorts: asScaled}
	}
	sections, conditional := [][]string{nil}, false
	for _, piece := range formatPiece.FindAllString(code, -1) {
		if last := len(sections) - 1; piece == ";" {
			sections = append(sections, nil)
		} else {
			sections[last] = append(sections[last], piece)
		}
		conditional = conditional || len(piece) > 1 && piece[0] == '[' && strings.ContainsAny(piece[1:2], "<=>")
	}
	first := readSection(sections[0])
	if conditional {
		first.pattern, first.decimals = nil, anyDecimals
		for _, section := range sections[1:min(len(sections), 3)] {
			other := readSection(section)
			if first.distorts = cmp.Or(first.distorts, other.distorts); strings.Trim(other.sign, "-()") != first.sign {
				first.distorts = asScaled
			}
		}
	}
	return first
}

func readSection(pieces []string) *format {
	f := &format{}
	// digits is the section's placeholders with their commas and point. between is a literal that may prove to lie among them.
	var digits, between string
	for _, piece := range pieces {
		var literal string
		switch lower := strings.ToLower(piece); {
		case strings.HasPrefix(piece, "[$"):
			sign, locale, _ := strings.Cut(strings.Trim(piece[2:], "]"), "-")
			if literal = sign; sign != "" {
				f.locale = strings.ToUpper(strings.TrimLeft(locale, "0"))
			}
		case elapsed.MatchString(piece), lower == "am/pm", lower == "a/p", len(piece) == 1 && strings.ContainsAny(lower, "ymdhs"):
			f.isDate = true
		case piece[0] == '[', piece[0] == '_', piece[0] == '*':
		case lower == "general", lower == "g/標準", piece == "@", piece == "/", lower[0] == 'e' && len(piece) > 1:
			f.decimals = anyDecimals
		case piece == "%":
			f.distorts = asPercentage
		case piece == "0", piece == "#", piece == "?":
			if strings.Contains(between, ".") || between == "," && !strings.Contains(digits, "#") {
				// 0\.00 shows cents as if they were units.
				f.distorts = asScaled
			}
			f.sign, between = strings.TrimSuffix(f.sign, between), ""
			digits, f.pattern = digits+piece, append(f.pattern, map[string]rune{"0": paddedDigit}[piece])
		case piece == ".", piece == ",":
			digits += piece
		case piece[0] == '"':
			literal = strings.Trim(piece, `"`)
		default:
			literal = strings.TrimPrefix(piece, `\`)
		}
		if f.sign, f.pattern = f.sign+literal, append(f.pattern, []rune(literal)...); digits != "" {
			between += literal
		}
	}
	f.settle(digits)
	return f
}

func (f *format) settle(digits string) {
	const longestPattern = 40
	if f.sign = spacing.Replace(f.sign); scaling.MatchString(digits) {
		f.distorts = asScaled
	}
	_, fraction, hasPoint := strings.Cut(digits, ".")
	if digits == "" {
		f.decimals = anyDecimals
	} else if f.decimals != anyDecimals {
		f.decimals = len(strings.Trim(fraction, ","))
	}
	if hasPoint || f.decimals == anyDecimals || strings.Contains(digits, ",") || len(f.pattern) > longestPattern {
		f.pattern = nil
	}
}

// spell writes a whole number into the pattern, so that 42 under "T-"0000 is T-0042.
func (f *format) spell(digits string) string {
	if f.pattern == nil || strings.ContainsAny(digits, "-.") || digits == "0" {
		return digits
	}
	first := strings.IndexAny(string(f.pattern), string([]rune{optionalDigit, paddedDigit}))
	prefix, pattern := string(f.pattern)[:first], []rune(string(f.pattern)[first:])
	var spelled []rune
	for index := len(pattern) - 1; index >= 0; index-- {
		switch piece := pattern[index]; {
		case piece != optionalDigit && piece != paddedDigit:
			spelled = append(spelled, piece)
		case digits != "":
			spelled, digits = append(spelled, rune(digits[len(digits)-1])), digits[:len(digits)-1]
		case piece == paddedDigit:
			spelled = append(spelled, '0')
		}
	}
	slices.Reverse(spelled)
	return strings.TrimSpace(prefix + digits + string(spelled))
}
