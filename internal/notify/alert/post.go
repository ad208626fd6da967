package alert

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/destination"
)

func (s *Service) postSigned(ctx context.Context, route config.Route, m message) (failure string, err error) {
	body, err := json.Marshal(m)
	if err != nil {
		return "", err
	}
	return s.wire.PostSigned(ctx, destination.Message{ID: m.ID, URL: route.URL, Body: body, Signer: route.Signer}, s.now()).Undelivered(), nil
}

type slackMessage struct {
	// Text is what a notification shows.
	Text        string       `json:"text"`
	Markup      bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// Slack takes what stands between < and > for a mention or a link.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Users' text goes only into plain sections. Those with markup hold nothing but the inbox's own links.
func plainSection(text string) slackBlock {
	return slackBlock{"section", slackText{"plain_text", slackEscaper.Replace(text)}}
}

func linkSection(url, label string) slackBlock {
	return slackBlock{"section", slackText{"mrkdwn", "<" + slackEscaper.Replace(url) + "|" + label + ">"}}
}

func (s *Service) postToSlack(ctx context.Context, route config.Route, m message) (failure string, err error) {
	blocks := []slackBlock{plainSection(m.Subject + "\nFor " + field(strings.Join(m.To, ", "))), plainSection(strings.Join(m.Lines, "\n"))}
	for _, operation := range m.Operations {
		blocks = append(blocks, plainSection(operation.text()))
		if operation.URL != m.URL {
			blocks = append(blocks, linkSection(operation.URL, "Open this one"))
		}
	}
	if rest := m.rest(); rest != "" {
		blocks = append(blocks, plainSection(rest))
	}
	body, err := json.Marshal(slackMessage{Text: slackEscaper.Replace(m.Subject), Blocks: append(blocks, linkSection(m.URL, "Open in Recovery Inbox"))})
	if err != nil {
		return "", err
	}
	call := destination.Call{Method: http.MethodPost, URL: route.URL, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
	return s.wire.Do(ctx, call).Undelivered(), nil
}
