package sandbox

import (
	"fmt"
	"net/http"
)

// ProxyPage answers with a gateway's HTML page for this status. There is no effect, unless AfterApplying is added.
func ProxyPage(status int) Fault {
	return RawReply(status, fmt.Sprintf("<html><head><title>%d %s</title></head><body><hr>gateway</body></html>\n", status, http.StatusText(status)))
}

// ErrorInSuccess answers 200 with a body that says no, as RPC-style APIs do. There is no effect.
func ErrorInSuccess(message string) Fault {
	return RawReply(http.StatusOK, string(mustJSON(map[string]any{"ok": false, "error": message})))
}
