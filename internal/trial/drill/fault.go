package drill

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Fault is what the proxy does to a call.
type Fault string

// The faults. The first four let the call reach the destination.
const (
	Pass        Fault = "pass"
	LoseReply   Fault = "lose-reply"
	HoldReply   Fault = "hold-reply"
	BadGateway  Fault = "bad-gateway"
	LoseRequest Fault = "lose-request"
	RateLimit   Fault = "rate-limit"
	Unavailable Fault = "unavailable"
	DenyAccess  Fault = "deny-access"

	// Only scenarios use these.
	notFound      Fault = "not-found"
	hollowSuccess Fault = "hollow-success"
)

var (
	forwardingFaults = []Fault{Pass, LoseReply, HoldReply, BadGateway}
	allFaults        = append(slices.Clone(forwardingFaults), LoseRequest, RateLimit, Unavailable, DenyAccess)

	// ownAnswers holds the faults for which the proxy answers in the destination's place.
	ownAnswers = map[Fault]int{
		BadGateway: http.StatusBadGateway, RateLimit: http.StatusTooManyRequests,
		Unavailable: http.StatusServiceUnavailable, DenyAccess: http.StatusUnauthorized,
		notFound: http.StatusNotFound, hollowSuccess: http.StatusOK,
	}
)

// FaultNames lists every fault, for a person to choose from.
func FaultNames() string {
	names := make([]string, len(allFaults))
	for i, fault := range allFaults {
		names[i] = string(fault)
	}
	return strings.Join(names, ", ")
}

// ParseFaults reads names joined by commas.
func ParseFaults(list string) ([]Fault, error) {
	var faults []Fault
	for name := range strings.SplitSeq(list, ",") {
		fault := Fault(strings.TrimSpace(name))
		if !slices.Contains(allFaults, fault) {
			return nil, fmt.Errorf("%q is not a fault: choose from %s", name, FaultNames())
		}
		faults = append(faults, fault)
	}
	return faults, nil
}

func (f Fault) forwards() bool { return slices.Contains(forwardingFaults, f) }
