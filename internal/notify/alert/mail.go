package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
)

// mail sends each recipient a copy of their own, so that one refused address stops no other.
func (s *Service) mail(ctx context.Context, server config.SMTP, m message) (outcome result) {
	if len(m.To) == 0 {
		return result{failure: "there is nobody to write to", forSomeOnly: true}
	}
	client, err := mail.NewClient(server.Host, mailOptions(server)...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err != nil {
		return result{failure: explainMail(err)}
	}
	defer client.Close() // What the server has accepted stays accepted.
	for _, to := range m.To {
		letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
		if errors.Join(letter.From(server.From), letter.To(to)) != nil {
			outcome.failure, outcome.forSomeOnly = "mail cannot be addressed to "+field(to), true
			continue
		}
		// A mail program would decode what looks like an encoded word, which can hold a line break.
		letter.Subject("[Recovery Inbox] " + strings.ReplaceAll(m.Subject, "=?", "= ?"))
		letter.SetMessageIDWithValue(m.ID + "@" + s.baseURL.Hostname())
		letter.SetDateWithValue(s.now())
		letter.SetGenHeader("Auto-Submitted", "auto-generated")
		letter.SetBodyString(mail.TypeTextPlain, m.plainText())
		err := client.Send(letter)
		switch refusal, _ := errors.AsType[*mail.SendError](err); {
		case err == nil || letter.IsDelivered():
			outcome.reached = append(outcome.reached, to)
		case refusal != nil && refusal.Reason == mail.ErrSMTPRcptTo:
			outcome.failure, outcome.forSomeOnly = "the mail server refused the address "+field(to), true
		default:
			return result{failure: explainMail(err), reached: outcome.reached}
		}
	}
	return outcome
}

func mailOptions(server config.SMTP) []mail.Option {
	options := []mail.Option{
		mail.WithTimeout(timeout),
		mail.WithTLSConfig(&tls.Config{ServerName: server.Host, RootCAs: server.Authorities, MinVersion: tls.VersionTLS12}),
	}
	switch server.Security {
	case config.StartTLS:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	case config.ImplicitTLS:
		options = append(options, mail.WithSSL())
	case config.NoTLS:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if server.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(server.Username), mail.WithPassword(server.Password))
	}
	return append(options, mail.WithPort(server.Port))
}

func (m message) plainText() string {
	parts := []string{m.Subject, strings.Join(m.Lines, "\n")}
	for _, operation := range m.Operations {
		if operation.URL == m.URL {
			parts = append(parts, operation.text())
		} else {
			parts = append(parts, operation.text()+"\n"+operation.URL)
		}
	}
	if rest := m.rest(); rest != "" {
		parts = append(parts, rest)
	}
	return strings.Join(append(parts, "Open in Recovery Inbox: "+m.URL), "\n\n") + "\n"
}

// explainMail uses words of its own, because a server's reply can repeat what it was sent.
func explainMail(err error) string {
	const badCredentials = 535
	var reply *textproto.Error
	var refusal *mail.SendError
	switch failure := destination.NetworkFailure(err); {
	case errors.As(err, &reply) && reply.Code == badCredentials:
		return "the mail server refused the username or password"
	case reply != nil:
		return fmt.Sprintf("the mail server answered %d", reply.Code)
	case errors.As(err, &refusal) && refusal.ErrorCode() != 0:
		return fmt.Sprintf("the mail server answered %d", refusal.ErrorCode())
	case failure != "":
		return failure
	case strings.Contains(err.Error(), "STARTTLS"):
		return "the mail server does not offer STARTTLS"
	}
	return "the conversation with the mail server broke off; check its port, security and sign-in"
}
