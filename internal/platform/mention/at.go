package mention

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Person is somebody whom a note can name after an @.
type Person struct {
	Name, Email string
	// Gone is set for one who has left. They are still recognised, so that their name is not taken for a namesake's.
	Gone bool
}

// At is an @ and the name after it.
type At struct {
	// Start and End are its place in the text.
	Start, End int
	// Fits holds the indexes of the people whom it names equally well.
	Fits []int
	// RunsOn is set if it goes on as another's name would: "@Sam Jones", where there is only Sam Smith.
	RunsOn bool
}

// Sure reports whether it names exactly one person.
func (a At) Sure() bool { return len(a.Fits) == 1 && !a.RunsOn }

// Directory finds people by their address, their name or its first words.
type Directory struct {
	people []Person
	names  [][]word
}

// NewDirectory keeps the people's order.
func NewDirectory(people []Person) Directory {
	d := Directory{people: people}
	for _, person := range people {
		d.names = append(d.names, wordsOf(person.Name))
	}
	return d
}

// Find returns each @ that begins a name, known or not. One inside an address or a link, or before a number, does not.
func (d Directory) Find(text string) (found []At) {
	for from := 0; ; {
		start := strings.IndexByte(text[from:], '@')
		if start < 0 {
			return found
		}
		start, from = from+start, from+start+1
		if before := text[:start]; endsInWord(strings.TrimRight(before, "_-+")) || strings.HasSuffix(before, "/") {
			continue
		}
		at := d.match(text[from:])
		if first, _ := utf8.DecodeRuneInString(text[from:]); len(at.Fits) > 0 || unicode.IsLetter(first) {
			at.Start, at.End = start, from+at.End
			found, from = append(found, at), at.End
		}
	}
}

var (
	address = regexp.MustCompile(`^[\pL\pN._%+'-]+@[\pL\pN-]+(?:\.[\pL\pN-]+)*`)
	// openers begin a sentence, so their capital does not make them a surname.
	openers = strings.Fields("i we it he she they you the this that any please pls can could would do does did is are has have what when why how who fyi thanks")
)

// longestName bounds, in bytes, what is read after each @.
const longestName = 320

// match reads what follows an @. Most words win, then a whole name of several, then somebody who has not left.
func (d Directory) match(text string) (at At) {
	text = text[:min(len(text), longestName)]
	if email := address.FindString(text); email != "" {
		if index := slices.IndexFunc(d.people, func(p Person) bool { return strings.EqualFold(p.Email, email) }); index >= 0 {
			at.Fits = []int{index}
		}
		at.End = len(email)
		return at
	}
	typed := wordsOf(text)
	if len(typed) == 0 || typed[0].before != "" {
		return at
	}
	best, count := 0, 1
	for index, name := range d.names {
		shared := sharedWords(typed, name)
		score := 4*shared + 2*oneIf(shared > 1 && shared == len(name)) + oneIf(!d.people[index].Gone)
		if shared == 0 || score < best {
			continue
		} else if score > best {
			best, count, at.Fits = score, shared, nil
		}
		at.Fits = append(at.Fits, index)
	}
	if len(at.Fits) == 1 && count < len(typed) && count < len(d.names[at.Fits[0]]) && typed[count].continuesName() {
		at.RunsOn, count = true, count+1
	}
	at.End = typed[count-1].end
	return at
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func sharedWords(typed, name []word) (count int) {
	for count < min(len(typed), len(name)) && typed[count].folded == name[count].folded {
		if before := typed[count].before; count > 0 && before != name[count].before && strings.Trim(before, " \u00a0.-'’") != "" {
			break
		}
		count++
	}
	return count
}

// word is one of a name. In a script without spaces, each character is one.
type word struct {
	// before is what parts it from the last.
	before  string
	folded  Text
	capital bool
	end     int
}

func (w word) continuesName() bool {
	if w.before != "" && strings.Trim(w.before, " \u00a0") == "" {
		return w.capital && !slices.Contains(openers, string(w.folded))
	}
	return len(w.before) <= 1 && strings.Trim(w.before, ".-_") == ""
}

func wordsOf(text string) (words []word) {
	for from := 0; ; {
		gap := strings.IndexFunc(text[from:], func(r rune) bool { return !isNoPartOfWord(r) })
		if gap < 0 {
			return words
		}
		start := from + gap
		first, size := utf8.DecodeRuneInString(text[start:])
		end := start + size
		if runsOn(first) {
			end = len(text) - len(strings.TrimLeftFunc(text[start:], runsOn))
		}
		words, from = append(words, word{text[from:start], Fold(text[start:end]), unicode.IsUpper(first), end}), end
	}
}
