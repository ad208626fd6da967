package models

import (
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/money"
)

// Tally is a number of operations, with the filter that lists exactly those.
type Tally struct {
	Filter Filter
	Count  int64
}

// Sum is the money of some operations in one currency.
type Sum struct {
	Currency string
	Decimals int
	// Minor is a whole number as text, since a sum can pass what an int64 holds.
	Minor string
	Count int64
}

// Money is the sum as people read it.
func (s Sum) Money() string {
	minor, err := money.Parse(s.Minor, 0)
	if err != nil {
		return s.Minor + " minor units of " + s.Currency
	}
	return money.Format(minor, s.Currency, s.Decimals)
}

// UnknownMoney is what operations with an unknown outcome may or may not have moved.
type UnknownMoney struct {
	Tally
	Sums []Sum
	// Unpriced counts those that are in no sum, for want of an amount or a currency.
	Unpriced int64
}

// Read counts and adds up the operations that the filter selects.
func (u *UnknownMoney) Read(tx *gorm.DB, filter Filter) error {
	u.Filter = filter
	if err := filter.Apply(tx).Count(&u.Count).Error; err != nil {
		return err
	}
	// Providers disagree on some currencies' decimals, so each sum is in the finest unit among its parts.
	priced := filter.Apply(tx).Where("amount IS NOT NULL AND currency <> ''").
		Select("currency, amount, decimals, max(decimals) OVER (PARTITION BY currency) AS finest")
	err := tx.Table("(?) AS priced", priced).Group("currency, finest").Order("currency").
		Select("currency, finest AS decimals, round(sum(amount * 10::numeric ^ (finest - decimals)))::text AS minor, count(*)").
		Scan(&u.Sums).Error
	u.Unpriced = u.Count
	for _, sum := range u.Sums {
		u.Unpriced -= sum.Count
	}
	return err
}
