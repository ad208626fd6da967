package alert_test

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

const mailPassword = "mail-password"

type letter struct {
	to, subject, body string
	header            mail.Header
}

// mailServer speaks SMTP on loopback. Unless its security is none, it takes mail only after a sign-in over TLS.
type mailServer struct {
	security, caFile string
	port             int
	tls              *tls.Config
	down             atomic.Bool
	// refused is an address that it does not take.
	refused atomic.Value
	mutex   sync.Mutex
	letters []letter
}

func newMailServer(t *testing.T, security string) *mailServer {
	t.Helper()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	s := &mailServer{security: security, caFile: filepath.Join(t.TempDir(), "ca.pem")}
	s.tls = &tls.Config{Certificates: certified.TLS.Certificates, MinVersion: tls.VersionTLS12}
	require.NoError(t, os.WriteFile(s.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s.port = listener.Addr().(*net.TCPAddr).Port
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.converse(conn)
		}
	}()
	return s
}

func (s *mailServer) route() string {
	route := fmt.Sprintf("kind: email, host: 127.0.0.1, port: %d, security: %s, from: inbox@example.com", s.port, s.security)
	if s.security != "none" {
		route += fmt.Sprintf(", username: inbox, password: %s, ca_file: %q", mailPassword, s.caFile)
	}
	return "{" + route + "}"
}

func (s *mailServer) converse(conn net.Conn) {
	defer conn.Close()
	secure, signedIn, to := s.security == "tls", s.security == "none", ""
	if secure {
		conn = tls.Server(conn, s.tls)
	}
	text := textproto.NewConn(conn)
	say := func(line string) { _ = text.PrintfLine("%s", line) }
	if s.down.Load() {
		say("421 closed")
		return
	}
	say("220 ready")
	for {
		line, err := text.ReadLine()
		verb, rest, _ := strings.Cut(line, " ")
		switch {
		case err != nil:
			return
		case verb == "EHLO" && secure:
			say("250-hello\r\n250 AUTH PLAIN")
		case verb == "EHLO" && s.security == "starttls":
			say("250-hello\r\n250 STARTTLS")
		case verb == "STARTTLS":
			say("220 go on")
			text, secure = textproto.NewConn(tls.Server(conn, s.tls)), true
		case verb == "AUTH" && rest == "PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00inbox\x00"+mailPassword)):
			signedIn = true
			say("235 welcome")
		case verb == "AUTH":
			say("535 refused: " + rest)
		case verb == "MAIL" && !signedIn:
			say("530 sign in first")
		case verb == "RCPT":
			if to = strings.Trim(strings.TrimPrefix(rest, "TO:"), "<>"); to == s.refused.Load() {
				say("550 no such user")
			} else {
				say("250 ok")
			}
		case verb == "DATA":
			say("354 go on")
			data, _ := text.ReadDotBytes()
			say(s.keep(to, data))
		case verb == "QUIT":
			say("221 bye")
			return
		default:
			say("250 ok")
		}
	}
}

func (s *mailServer) keep(to string, data []byte) (reply string) {
	parsed, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return "554 unreadable"
	}
	body, _ := io.ReadAll(quotedprintable.NewReader(parsed.Body))
	subject, _ := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.letters = append(s.letters, letter{to, strings.TrimPrefix(subject, "[Recovery Inbox] "), string(body), parsed.Header})
	return "250 kept"
}

// take returns the mail that has come since it was last called.
func (s *mailServer) take() []letter {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	letters := s.letters
	s.letters = nil
	return letters
}

// headlines is take, with each letter as "support: Subject".
func (s *mailServer) headlines() []string {
	var lines []string
	for _, letter := range s.take() {
		lines = append(lines, strings.TrimSuffix(letter.to, "@example.com")+": "+letter.subject)
	}
	return lines
}
