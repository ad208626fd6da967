// Package models holds the operation's store, and the GORM records and queries that several
// packages share. SQL that one feature needs lives with that feature.
//
// A query is a plain function that takes the *gorm.DB first, so that the caller
// chooses the context and the transaction. Nothing here reads the clock or
// decides what is allowed.
package models

import (
	"database/sql"
	"errors"

	"gorm.io/gorm"
)

// ErrNotFound is returned by a query for one record when there is none.
var ErrNotFound = errors.New("not found")

// One returns the record that the query selects, or ErrNotFound.
func One[T any](query *gorm.DB) (T, error) {
	var record T
	result := query.Limit(1).Find(&record)
	if result.Error == nil && result.RowsAffected == 0 {
		return record, ErrNotFound
	}
	return record, result.Error
}

// Optional gives nil for a record that does not exist.
func Optional[Record any](record Record, err error) (*Record, error) {
	if errors.Is(err, ErrNotFound) {
		return nil, nil //nolint:nilnil // The callers say what nil means.
	}
	return &record, err
}

// All returns the records that the query selects.
func All[T any](query *gorm.DB) (records []T, err error) {
	err = query.Find(&records).Error
	return records, err
}

// Count returns how many rows the query selects.
func Count(query *gorm.DB) (count int64, err error) {
	err = query.Count(&count).Error
	return count, err
}

// EachRow holds one row in memory at a time.
func EachRow(query *gorm.DB, visit func(*sql.Rows) error) error {
	rows, err := query.Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// TimeLayout is how a time is written for people: on pages, in the history and in messages.
const TimeLayout = "2 Jan 2006, 15:04 MST"

// OneSnapshot makes a page's totals agree with each other.
var OneSnapshot = &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
