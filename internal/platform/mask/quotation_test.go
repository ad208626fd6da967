package mask_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/platform/mask"
)

func TestAQuotationKeepsTheProvidersWordsAndNotThePayloads(t *testing.T) {
	t.Parallel()
	payload := []byte(`{"charge": "ch_12345678", "via": "email", "pin": "4711", "items": [{"note": "used code 4711 twice"}]}`)
	for said, kept := range map[string]string{
		"No such charge: ch_12345678":      "No such charge: ch_12345678",
		"email is required":                "email is required",
		"bad pin 4711":                     "bad pin [hidden]",
		"bad note 'USED CODE 4711 TWICE'":  "bad note '[hidden]'",
		"GET /?n=used+code+4711+twice: no": "GET /?n=[hidden]: no",
		"bad note 'used co…":               "bad note '[hidden]…",
		"connection refused":               "connection refused",
	} {
		require.Equal(t, kept, mask.Quotation(said, payload, []string{"pin"}, "ch_12345678"))
	}
}
