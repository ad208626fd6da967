package drill

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"

	"recovery-inbox/internal/config"
	"recovery-inbox/internal/notify/alert"
)

// alertPatience is how many minutes an alert may take.
const alertPatience = 10

// brokenAlertRoute uses two routes of the drill's own, of which the first is down.
func brokenAlertRoute(s *scene) {
	o := s.operation()
	var arrived atomic.Bool
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.URL.Path != "/fallback" {
			w.WriteHeader(http.StatusInternalServerError)
		} else if bytes.Contains(body, []byte(o.number)) {
			arrived.Store(true)
		}
	}))
	defer receiver.Close()
	routes := config.Alerts{Routes: []config.Route{
		{Name: "broken", Kind: config.RouteSlack, URL: receiver.URL + "/broken"},
		{Name: "fallback", Kind: config.RouteSlack, URL: receiver.URL + "/fallback"},
	}}
	// What earlier scenes have to tell goes nowhere.
	s.must(s.app.Queue.RunPeriodic(s.ctx))
	s.start(routes)

	o.sendInto(plan{rest: DenyAccess})
	s.leaveAlone()
	for minute := 0; minute < alertPatience && !arrived.Load() && s.must(nil); minute++ {
		s.skip(time.Minute)
		s.must(s.app.Queue.RunPeriodic(s.ctx))
		s.runDueJobs()
	}
	health, err := alert.Routes(s.database.Gorm.WithContext(s.ctx), routes)
	s.must(err)
	if !arrived.Load() {
		s.find(Lost, "The operation needed its owner, and no alert arrived within %d minutes.", alertPatience)
	} else if !slices.ContainsFunc(health, alert.Health.Broken) {
		s.find(Broken, "The inbox does not show the route as failing.")
	}
	s.recoverAll()
	s.find(Passed, "The alert took the second route, and the first is shown as failing.")
}
