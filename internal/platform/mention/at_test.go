package mention_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"recovery-inbox/internal/platform/mention"
)

func TestAnAtNamesOnePersonOrSaysThatItDoesNot(t *testing.T) {
	t.Parallel()
	people := []mention.Person{
		{Name: "Sam Smith", Email: "sam@example.com"}, {Name: "Sam Left", Gone: true}, {Name: "Zoë O’Brien"}, {Name: "Jean-Luc Roy"},
		{Name: "Mary Ann"}, {Name: "Mary Ann Lee"}, {Name: "Kim Park"}, {Name: "Kim Park"}, {Name: "王伟"}, {Name: "Ng, Ada"},
	}
	directory := mention.NewDirectory(people)
	for text, want := range map[string]string{
		"@Sam Smith look":            "@Sam Smith=Sam Smith",
		"ask (@sAM), he knows":       "@sAM=Sam Smith",
		"@Sam Please look":           "@Sam=Sam Smith",
		"@Sam's idea":                "@Sam=Sam Smith",
		"@Sam\nJones rang":           "@Sam=Sam Smith",
		"@Sam, Jones rang":           "@Sam=Sam Smith",
		"@SAM@example.com.":          "@SAM@example.com=Sam Smith",
		"@Sam Left":                  "@Sam Left=Sam Left",
		"@zoe o'brien and @Jean-Luc": "@zoe o'brien=Zoë O’Brien @Jean-Luc=Jean-Luc Roy",
		"@Zoe\u0308!":                "@Zoe\u0308=Zoë O’Brien",
		"@Mary Ann see":              "@Mary Ann=Mary Ann",
		"@mary ann lee":              "@mary ann lee=Mary Ann Lee",
		"请@王伟看":                      "@王伟=王伟",
		"@Ng, Ada":                   "@Ng, Ada=Ng, Ada",

		"@Mary":              "@Mary?Mary Ann|Mary Ann Lee",
		"@Kim Park":          "@Kim Park?Kim Park|Kim Park",
		"@Sam Jones look":    "@Sam Jones?Sam Smith",
		"@sam.jones":         "@sam.jones?Sam Smith",
		"@Jean-Paul":         "@Jean-Paul?Jean-Luc Roy",
		"@王芳":                "@王芳?王伟",
		"@Samuel":            "@Samuel?",
		"@sam@elsewhere.org": "@sam@elsewhere.org?",

		"mail sam@example.com or x_@sam.org": "",
		"https://example.com/@sam":           "",
		"3 @ €5, @10:30, @":                  "",
	} {
		var found []string
		for _, at := range directory.Find(text) {
			var names []string
			for _, index := range at.Fits {
				names = append(names, people[index].Name)
			}
			found = append(found, text[at.Start:at.End]+map[bool]string{true: "=", false: "?"}[at.Sure()]+strings.Join(names, "|"))
		}
		assert.Equal(t, want, strings.Join(found, " "), text)
	}
}
