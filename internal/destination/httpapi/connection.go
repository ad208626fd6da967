package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/tidwall/gjson"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/destination/document"
)

const (
	madeUpReference = "recovery-inbox-connection-test"
	testRead        = "A lookup of a made-up reference"
)

// TestConnection never asks the address of the sends: a catch hook runs on any request, even a GET.
func (a *api) TestConnection(ctx context.Context) destination.Connection {
	if a.lookup == nil {
		return a.wire.Connect(ctx, a.address.origin)
	}
	target, err := a.lookup.firstPage(func(string) gjson.Result { return gjson.Parse(strconv.Quote(madeUpReference)) })
	if err != nil {
		return destination.ReadFailed(testRead, destination.Exchange{Failure: err.Error()})
	}
	a.wire.Reconnect()
	exchange := a.wire.Do(ctx, destination.Call{Method: http.MethodGet, URL: target.String(), Header: a.header()})
	answered := fmt.Sprintf("%s was answered with %d. ", testRead, exchange.Status)
	switch status, isList := exchange.Status, a.lookup.items != ""; {
	case a.lookup.absent.describes(exchange),
		isList && (status == http.StatusNoContent || exchange.Succeeded() && document.At(exchange.JSON(), a.lookup.items).IsArray()):
		return destination.ReadWorked(testRead)
	case status == a.lookup.absent.status && status != 0:
		return destination.Connection{Reach: destination.ReachFailed, Saw: answered + "That was not the answer that lookup.absent describes."}
	case status == http.StatusNotFound && !exchange.IsPage():
		return destination.Connection{Reach: destination.ReachHost, Saw: answered +
			"A wrong address gets the same answer, so the path and the credentials are unproven."}
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return destination.Connection{Reach: destination.ReachHost, Saw: answered +
			"The provider may accept only references of its own form, so the lookup and the credentials are unproven."}
	default:
		return destination.ReadFailed(testRead, exchange)
	}
}
