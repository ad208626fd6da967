package drill

// Result is how one scenario ended.
type Result string

// The results, from best to worst. The last three fail the drill.
const (
	// Passed means that each operation has exactly one effect, and the inbox knows it.
	Passed Result = "pass"
	// Stopped means that the inbox could not go on safely, and holds the work with a next step.
	Stopped Result = "stopped"
	// Unverified means that the scenario does not apply, or that the evidence does not decide it.
	Unverified Result = "unverified"
	// Broken means that the destination or the inbox broke another promise.
	Broken    Result = "broken"
	Lost      Result = "lost"
	Duplicate Result = "duplicate"
)

var bestFirst = []Result{Passed, Stopped, Unverified, Broken, Lost, Duplicate}

// Fails reports whether the result fails the drill.
func (r Result) Fails() bool { return r == Broken || r == Lost || r == Duplicate }

// Basis is the evidence by which effects were counted.
type Basis string

// The kinds of evidence.
const (
	ByLookup Basis = "lookup"
	ByProxy  Basis = "proxy"
)

// Report is what a drill found.
type Report struct {
	Destination string `json:"destination"`
	// KeyPrefix starts every operation's key, so that what the drill made can be found.
	KeyPrefix string `json:"key_prefix"`
	// Failures counts the rows that fail the drill.
	Failures    int      `json:"failures"`
	Rows        []Row    `json:"scenarios"`
	NotVerified []string `json:"not_verified"`
}

// Row is one scenario's result.
type Row struct {
	Name   string   `json:"name"`
	Result Result   `json:"result"`
	Keys   []string `json:"keys"`
	// Calls counts the writes that reached the proxy, and Delivered those that it passed on.
	Calls     int    `json:"calls"`
	Delivered int    `json:"delivered"`
	Effects   int    `json:"effects"`
	JudgedBy  Basis  `json:"judged_by"`
	Detail    string `json:"detail"`
}

func (r *Report) add(row Row) {
	r.Rows = append(r.Rows, row)
	if row.Result.Fails() {
		r.Failures++
	}
}
