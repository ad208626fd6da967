package reconcile_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func secondDay() url.Values {
	return url.Values{"start": {"2026-12-02T00:00"}, "end": {"2026-12-03T00:00"}}
}

func TestOneRefundClosesOneRequestOfATicketThatAsksInTwoPeriods(t *testing.T) {
	t.Parallel()
	const list = "ticket,charge,amount,received\nt,ch_t,30.00,2026-12-01 09:00\nt,ch_t,30.00,2026-12-02 09:00\n"
	for name, pay := range map[string]func(desk){
		"by the inbox": func(d desk) { d.Send(d.refundOf("t")) },
		"outside it":   func(d desk) { d.refundOf("t"); d.behindOurBack("t", "t:refund", 3000) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := open(t)
			d.Skip(24 * time.Hour)
			pay(d)
			d.Skip(24 * time.Hour)

			first := d.reconcile(list, nil)
			require.Equal(t, []string{"t"}, d.results(first)["unexplained lookalike"])
			require.True(t, d.isGreen(d.reconcile(list, secondDay())))

			d.press(first, "t", "confirm", nil)
			require.True(t, d.isGreen(first))
			require.Equal(t, "Not closed: 1 unexplained", d.verdict(d.reconcile(list, secondDay())))
		})
	}
}

func TestADecisionOnARowWithoutATimeStaysInItsPeriod(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("t")
	d.refundOf("u")
	d.behindOurBack("t", "", 3000)
	d.Skip(48 * time.Hour)
	const list = "ticket,charge,amount\nt,ch_t,30.00\nu,ch_u,5.00\n"
	first := d.reconcile(list, nil)

	d.press(first, "t", "confirm", nil)
	d.press(first, "u", "explain", nil)

	require.True(t, d.isGreen(d.reconcile(list, nil)))
	require.Equal(t, "Not closed: 2 unexplained", d.verdict(d.reconcile(list, secondDay())))
}

func TestARowOfAnotherPeriodAccountsForItsRefundAndBlocksNothing(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("late")
	d.behindOurBack("late", "late:refund", 3000)
	d.Send(d.refundOf("t"))
	d.Skip(time.Hour)

	path := d.reconcile("key,charge,amount,received\nlate:refund,ch_late,30.00,2026-11-30 23:00\n"+
		"old:refund,ch_old,tbd,2025-03-01 10:00\nt:refund,ch_t,30.00,2026-12-01 09:00\n", nil)

	require.True(t, d.isGreen(path), d.verdict(path))
}

func TestARefundMadeAfterThePeriodOnAnotherPaymentIsShown(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("listed")
	d.refundOf("real")
	d.Skip(24 * time.Hour)
	made := d.behindOurBack("real", "t-1:refund", 3000)
	d.Skip(time.Hour)

	path := d.reconcile("ticket,charge,amount\nt-1,ch_listed,30.00\n", nil)

	require.Contains(t, d.row(path, "t-1").Find(".lookalike").Text(), made)
}

func TestARowWithoutATimeThatIsAddedAfterItsPeriodKeepsItsOperation(t *testing.T) {
	t.Parallel()
	d := open(t)
	d.refundOf("t")
	d.Skip(48 * time.Hour)
	const list = "ticket,charge,amount\nt,ch_t,30.00\n"
	path := d.reconcile(list, nil)

	d.press(path, "t", "add", nil)

	require.Equal(t, "Not closed: 1 still open", d.verdict(d.again(path)))
	require.Equal(t, []string{"t"}, d.results(d.reconcile(list, secondDay()))["unexplained lookalike"])
}
