package importer

import (
	"cmp"

	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/money"
	"recovery-inbox/internal/sheet"
)

// readPayload takes the payload from its column, from its parts, or from a payment and an amount.
// Where a row has both a payload and those two, they must agree.
func (p *plan) readPayload(row *Row, source sheet.Row) error {
	whole, payment, amount := p.cell(source, "payload"), p.cell(source, "payment"), p.cell(source, "amount")
	built, err := build(p.parts, source)
	if err != nil {
		return err
	}
	if whole != "" && built != "" {
		return invalid("payload", "is given both whole and in payload.NAME columns; keep one of them")
	}
	given := cmp.Or(whole, built)
	row.Payload = []byte(cmp.Or(given, inbox.NoPayload))
	target, configured := p.config.Destinations[row.Destination]
	switch {
	case given+payment+amount == "", !configured && given != "":
		return nil
	case !configured:
		return invalid("provider", "is needed to make a payload of a payment and an amount; add the column or choose a default")
	}
	var minor int64
	if amount != "" {
		if minor, row.Currency, err = p.amounts.ReadMoney(amount, row.Currency, target.Amounts().Decimals); err != nil {
			return invalid("amount", "%v", err)
		}
	}
	if given == "" {
		if row.Payload, err = writePayload(target, payment, minor); err != nil {
			return err
		}
	}
	asked, err := target.Describe(destination.Request{OperationKey: row.Key, Payload: row.Payload, Account: row.Account, Reported: true})
	if err != nil {
		return err
	}
	if row.Payment = asked.Payment; payment != "" && asked.Payment != "" && payment != asked.Payment {
		return invalid("payment", "%q differs from the payload's, which is %q", payment, asked.Payment)
	}
	if asked.Amount != nil {
		code := cmp.Or(asked.Amount.Currency, row.Currency)
		if row.Money = money.Format(asked.Amount.Minor, code, target.Amounts().Decimals(code)); amount != "" && minor != asked.Amount.Minor {
			return invalid("amount", "%q differs from the payload's, which is %s", amount, row.Money)
		}
	}
	return nil
}

func writePayload(target destination.Destination, payment string, minor int64) ([]byte, error) {
	writer, ok := target.(destination.PayloadWriter)
	switch {
	case !ok:
		return nil, invalid("payload", "is needed at this provider, as JSON or in payload.NAME columns; a payment and an amount are not enough")
	case minor <= 0:
		return nil, invalid("amount", "must be given with a payment, and be more than zero")
	}
	return writer.WritePayload(payment, minor)
}
