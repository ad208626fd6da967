package api

import (
	"net/http"
	"net/url"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
)

const (
	// MaxBodyBytes is the limit of every request but an upload.
	MaxBodyBytes = 1 << 20
	// bodyTimeout lets the largest body through a slow link.
	bodyTimeout = time.Minute
	tokenScheme = "token"
)

// responses holds what a route answers, by status.
type responses = map[string]*huma.Response

// mayGrow carries the tag that tells generated clients to expect fields which they do not know.
type mayGrow struct{}

func configuration(base *url.URL) huma.Config {
	config := huma.DefaultConfig("Recovery Inbox", "1")
	config.Info.Description = "Hand operations to the inbox and read what is known about them. " +
		"Ids are opaque, and lists of values may grow. Null in an optional field of a request is the same as leaving it out."
	config.Servers = []*huma.Server{{URL: base.String()}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{tokenScheme: {Type: "http", Scheme: "bearer"}}
	// huma's docs page loads outside scripts, and its hook adds a $schema member to every answer.
	config.DocsPath, config.SchemasPath, config.OpenAPIPath, config.CreateHooks = "", "", "", nil
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{restateProblem, addRequestID}
	return config
}

func (s *server) withCommonParts(route huma.Operation) huma.Operation {
	route.Security = []map[string][]string{{tokenScheme: {}}}
	route.Responses["401"] = s.refusal("The token is missing, unknown or revoked.")
	route.Responses["422"] = s.refusal("The input named in `field` cannot be honoured. Nothing was sent.")
	route.Responses["500"] = s.refusal("The inbox could not finish. The same request is safe to repeat.")
	route.Responses["503"] = s.refusal("The inbox is busy, or its database is away. Repeat the same request after `Retry-After` seconds.")
	if route.Method == http.MethodPost {
		route.MaxBodyBytes, route.BodyReadTimeout = MaxBodyBytes, bodyTimeout
		route.Responses["400"] = s.refusal("The body is not valid JSON in UTF-8.")
		route.Responses["413"] = s.refusal("The body is larger than 1 MiB.")
	}
	return route
}

func (s *server) refusal(description string) *huma.Response {
	return &huma.Response{Description: description, Content: content[problem](s, problemMediaType)}
}

func answerOf[T any](s *server, description string) *huma.Response {
	return &huma.Response{Description: description, Content: content[T](s, echo.MIMEApplicationJSON)}
}

func bodyOf[T any](s *server) *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: content[T](s, echo.MIMEApplicationJSON)}
}

func content[T any](s *server, mediaType string) map[string]*huma.MediaType {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}
