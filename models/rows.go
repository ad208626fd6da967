package models

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"gorm.io/gorm/schema"

	"recovery-inbox/internal/rules"
)

// Rows is what one change or many write to the busy tables, in one statement. Starting a write costs PostgreSQL
// more than a row does, so each table is written once, from a JSON array of its rows.
// The writes see none of each other's rows; foreign keys and AFTER triggers see them all.
type Rows struct {
	// encoded holds the objects for each of writes, each after a comma.
	encoded [len(writes)][]byte
	// changed holds the operations that have their row updated, or an attempt ended.
	changed []string
}

type (
	progressRow struct {
		ID uuid.UUID
		Progress
	}
	endRow struct {
		OperationID uuid.UUID
		Seq         rules.Seq
		EndedAt     *time.Time
	}
)

// The updates name their operations twice, so that they are found by index whatever the planner expects of the array.
var writes = [...]func() write{
	writeOf[Operation](insertRows),
	writeOf[progressRow](`UPDATE operations SET ({columns}) = ({new}) FROM json_populate_recordset(NULL::operations, {rows}) new
		WHERE operations.id = new.id AND operations.id = ANY({changed})`, "id"),
	writeOf[endRow](`UPDATE attempts SET ended_at = new.ended_at FROM json_populate_recordset(NULL::attempts, {rows}) new
		WHERE (attempts.operation_id, attempts.seq) = (new.operation_id, new.seq) AND attempts.operation_id = ANY({changed})`),
	writeOf[SearchText](insertRows),
	writeOf[Content](insertRows),
	writeOf[Revision](insertRows),
	writeOf[Attempt](insertRows),
	writeOf[Event](insertRows),
	writeOf[Effect](insertRows),
	writeOf[Identifier](insertRows + " ON CONFLICT DO NOTHING"),
	writeOf[Callback](insertRows),
	writeOf[Notice](insertRows),
	writeOf[SignOfLife](insertRows),
}

const insertRows = "INSERT INTO {table} ({columns}) SELECT {new} FROM json_populate_recordset(NULL::{table}, {rows}) new"

// write is the SQL that takes rows of one type, with their fields as GORM maps them.
type write struct {
	row    reflect.Type
	fields []*schema.Field
	sql    string
}

func writeOf[Row any](sql string, unchanged ...string) func() write {
	return sync.OnceValue(func() write {
		table, err := schema.Parse(new(Row), &sync.Map{}, schema.NamingStrategy{})
		if err != nil {
			panic(err)
		}
		w := write{row: reflect.TypeFor[Row]()}
		var columns, values []string
		for _, column := range table.DBNames {
			field := table.FieldsByDBName[column]
			if field.AutoIncrement {
				continue
			}
			if w.fields = append(w.fields, field); !slices.Contains(unchanged, column) {
				value := `new."` + column + `"`
				if zero := zeroOf(field); zero != "" {
					value = "coalesce(" + value + ", " + zero + ")"
				}
				columns, values = append(columns, `"`+column+`"`), append(values, value)
			}
		}
		w.sql = strings.NewReplacer("{table}", table.Table, "{columns}", strings.Join(columns, ", "), "{new}", strings.Join(values, ", ")).Replace(sql)
		return w
	})
}

// zeroOf is the SQL for a field that the JSON leaves out because it is empty, as most are. It has none for what is then NULL, or is never left out.
func zeroOf(field *schema.Field) string {
	switch field.FieldType.Kind() {
	case reflect.String:
		return "''"
	case reflect.Bool:
		return "false"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "0"
	default:
		return ""
	}
}

func addRows[Row any](to *Rows, rows ...Row) (err error) {
	if len(rows) == 0 {
		return nil
	}
	index := slices.IndexFunc(writes[:], func(w func() write) bool { return w().row == reflect.TypeFor[Row]() })
	const usualRow = 512
	encoded, fields := slices.Grow(to.encoded[index], len(rows)*usualRow), writes[index]().fields
	for i := range rows {
		row, before := reflect.ValueOf(&rows[i]).Elem(), `,{"`
		for _, field := range fields {
			value := row.FieldByIndex(field.StructField.Index)
			if (value.Kind() == reflect.Pointer || zeroOf(field) != "") && value.IsZero() {
				continue
			}
			encoded, before = append(append(append(encoded, before...), field.DBName...), `":`...), `,"`
			if encoded, err = appendValue(encoded, field, reflect.Indirect(value)); err != nil {
				return fmt.Errorf("%s: %w", field.DBName, err)
			}
		}
		encoded = append(encoded, '}')
	}
	to.encoded[index] = encoded
	return nil
}

// appendValue writes a field as the JSON that PostgreSQL reads into its column.
func appendValue(to []byte, field *schema.Field, value reflect.Value) ([]byte, error) {
	switch {
	case field.Serializer != nil:
		encoded, err := json.Marshal(value.Addr().Interface())
		return append(to, encoded...), err
	case value.Kind() == reflect.String:
		return jsontext.AppendQuote(to, value.String())
	case value.Kind() == reflect.Bool:
		return strconv.AppendBool(to, value.Bool()), nil
	case value.CanInt():
		return strconv.AppendInt(to, value.Int(), 10), nil
	}
	switch value := value.Addr().Interface().(type) {
	case *time.Time:
		return appendTime(to, value.UTC()), nil
	case *uuid.UUID:
		return append(hex.AppendEncode(append(to, '"'), value[:]), '"'), nil
	case *[]byte:
		return append(hex.AppendEncode(append(to, `"\\x`...), *value), '"'), nil
	}
	return to, fmt.Errorf("a %s cannot be saved", value.Type())
}

// appendTime allows for a caller's time in the year 0, as schema 19 may hold. PostgreSQL calls that 1 BC.
func appendTime(to []byte, at time.Time) []byte {
	if at.Year() < 1 {
		return fmt.Appendf(to, `"%04d%s BC"`, 1-at.Year(), at.Format("-01-02T15:04:05.999999Z"))
	}
	return append(at.Truncate(time.Microsecond).AppendFormat(append(to, '"'), time.RFC3339Nano), '"')
}

// Size is the length of the rows in bytes.
func (r *Rows) Size() (size int) {
	for _, encoded := range r.encoded {
		size += len(encoded)
	}
	return size
}

// Writing returns the statement that writes all the rows and gives its transaction's id, and its values. It is empty if there are none.
func Writing(all ...*Rows) (sql string, values []any) {
	var changed []string
	for _, rows := range all {
		changed = append(changed, rows.changed...)
	}
	if len(changed) > 0 {
		values = append(values, "{"+strings.Join(changed, ",")+"}")
	}
	var used [len(writes)]bool
	pieces := append(make([][]byte, len(all)), []byte("]"))
	for index := range writes {
		for i, rows := range all {
			pieces[i] = rows.encoded[index]
		}
		if objects := bytes.Join(pieces, nil); len(objects) > 1 {
			objects[0], used[index] = '[', true
			values = append(values, json.RawMessage(objects))
		}
	}
	if len(values) == 0 {
		return "", nil
	}
	known, ok := statements.Load(used)
	if !ok {
		known, _ = statements.LoadOrStore(used, statementOf(used, len(changed) > 0))
	}
	return known.(string), values
}

// statements holds each that has been needed, by the writes that it makes.
var statements sync.Map

func statementOf(used [len(writes)]bool, changes bool) string {
	var parts []string
	parameter := 1
	if changes {
		parameter++
	}
	for index, write := range writes {
		if used[index] {
			sql := strings.NewReplacer("{changed}", "$1", "{rows}", fmt.Sprint("$", parameter)).Replace(write().sql)
			parts, parameter = append(parts, fmt.Sprintf("w%d AS (%s)", index, sql)), parameter+1
		}
	}
	return "WITH " + strings.Join(parts, ", ") + " SELECT pg_current_xact_id()::xid::text"
}
