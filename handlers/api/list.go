package api

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

type listInput struct {
	Key         string        `query:"key" maxLength:"255" doc:"Matches one operation at most."`
	State       stateFilter   `query:"state"`
	Outcome     outcomeFilter `query:"outcome"`
	Destination string        `query:"destination"`
	Workflow    string        `query:"workflow" doc:"A workflow's name."`
	Cursor      string        `query:"cursor" doc:"The next of the page before."`
	Limit       int           `query:"limit" minimum:"1" maximum:"100" default:"50"`
}

// Resolve refuses a filter that would otherwise be dropped. A workflow whose key came out
// empty would get every operation, and take the first for its own.
func (*listInput) Resolve(ctx huma.Context) []error {
	refuse := func(name, message string) []error {
		return []error{&huma.ErrorDetail{Location: "query." + name, Message: message}}
	}
	query, err := url.ParseQuery(ctx.URL().RawQuery)
	if err != nil {
		return refuse("query", err.Error())
	}
	for name, values := range query {
		if len(values) > 1 || values[0] == "" {
			return refuse(name, "expected exactly one value that is not empty")
		}
		if !utf8.ValidString(values[0]) || strings.ContainsRune(values[0], 0) {
			return refuse(name, "expected UTF-8 text without NUL characters")
		}
	}
	return nil
}

type (
	stateFilter   rules.State
	outcomeFilter rules.Outcome
)

func (stateFilter) Schema(huma.Registry) *huma.Schema   { return enumOf(rules.States()) }
func (outcomeFilter) Schema(huma.Registry) *huma.Schema { return enumOf(rules.Outcomes()) }

func enumOf[T ~string](values []T) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

type page struct {
	_ mayGrow `additionalProperties:"true"`

	Items []operation `json:"items" nullable:"false"`
	Next  *string     `json:"next" doc:"The cursor of the next page, or null on the last."`
}

type listOutput struct{ Body page }

func (s *server) describeList() huma.Operation {
	return huma.Operation{
		OperationID: "list-operations", Method: http.MethodGet, Path: prefix + "/operations",
		Summary:   "List operations, or find one by its key",
		Responses: responses{"200": answerOf[page](s, "Open and closed operations, the last to arrive first.")},
	}
}

func (s *server) list(ctx context.Context, input *listInput) (*listOutput, error) {
	after, err := models.ParseCursor(input.Cursor)
	if err != nil {
		return nil, invalid("cursor", err.Error())
	}
	rows, next, err := s.Read.Rows(ctx, tokenOf(ctx), models.Filter{
		Tab: models.TabAll, Key: input.Key, State: rules.State(input.State), Outcome: rules.Outcome(input.Outcome),
		Destination: input.Destination, Workflow: input.Workflow,
	}, after, input.Limit)
	if err != nil {
		return nil, err
	}
	found := page{Items: make([]operation, len(rows)), Next: models.Nullable(next.String())}
	for index, row := range rows {
		// The message comes from the rules, which need the whole history.
		if found.Items[index], err = s.read(ctx, row.ID); err != nil {
			return nil, err
		}
	}
	return &listOutput{Body: found}, nil
}
