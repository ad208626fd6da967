package sheet_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/sheet"
)

func TestTextThatIsNotUTF8IsAskedAboutAndNeverGuessed(t *testing.T) {
	t.Parallel()
	const file = "key;amount\r\nJ\xf6rg;30,00 \x80\r\n"

	for name, cause := range map[string]string{"": "line 2 is not UTF-8", "utf-8": "line 2 is not UTF-8", "euc-kr": "line 2 is not euc-kr", "latin": "is not an encoding"} {
		_, err := open(file, sheet.Choice{Encoding: name})
		question, asks := errors.AsType[*sheet.Question](err)
		require.True(t, asks, err)
		require.Contains(t, question.Cause, cause)
		require.Equal(t, []string{"windows-1252", "Jörg;30,00 €"}, []string{question.Encodings[0].Name, question.Encodings[0].Preview})
	}
	for _, saved := range []string{file, "\ufeffkey;amount\r\nJörg;30,00 €\r\n"} {
		rows, err := read(saved, sheet.Choice{Encoding: "Windows-1252"})
		require.NoError(t, err)
		require.Equal(t, [][]string{{"Jörg", "30,00 €"}}, rows)
	}
}

func TestAHeadingMayNameAZoneOrACurrency(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]sheet.Heading{
		"Created (UTC)": {Name: "created", Zone: "UTC"}, "created_utc": {Name: "created", Zone: "utc"},
		"Date [GMT+2]": {Name: "date", Zone: "GMT+2"}, "Failed at (Europe/Berlin)": {Name: "failedat", Zone: "Europe/Berlin"},
		"Amount in USD": {Name: "amount", Currency: "USD"}, "Amount (€)": {Name: "amount", Currency: "€"},
		"Charge ID [txt]": {Name: "chargeid"}, "Operation Key（Metadata）": {Name: "operationkey"}, "Ticket URL": {Name: "ticketurl"}, "Amount (net)": {Name: "amountnet"},
	} {
		require.Equal(t, want, sheet.ReadHeading(text), text)
	}
}
