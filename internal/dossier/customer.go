package dossier

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/platform/mask"
	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/models"
)

// mostOfCustomer bounds the memory of one page, should a workflow give all its work one customer.
const mostOfCustomer = 2000

// Customer is all the work of the customer of one operation, the newest first.
type Customer struct {
	// Of is the operation that names them.
	Of   models.Operation
	Rows []models.Row
	// Doubtful share the id or an email address, but something else about them says that they may be another person's.
	Doubtful []models.Row
	// Identified is false if there is no id or address to go by. A name never shows that two operations are one person's.
	Identified bool
	// Capped is set if there are older operations, which were not read.
	Capped bool
}

// identity is who an operation says that its customer is.
type identity struct{ id, email, name string }

func identityOf(operation models.Operation) identity {
	readable := func(text string) string {
		if strings.Contains(text, mask.Hidden) {
			return ""
		}
		return strings.TrimSpace(text)
	}
	who := identity{readable(operation.CustomerID), models.NormalEmail(readable(operation.CustomerEmail)), readable(operation.CustomerName)}
	if !strings.Contains(who.email, "@") {
		who.email = ""
	}
	// Some workflows have only the address to give as an id.
	if address := models.NormalEmail(who.id); strings.Contains(address, "@") && (who.email == "" || who.email == address) {
		who.id, who.email = "", address
	}
	return who
}

var nameSpelling = strings.NewReplacer(",", " ", ".", " ", "-", " ", "'", "", "ae", "a", "oe", "o", "ue", "u")

// compareNames counts the words of the shorter name that the other has, whole or as an initial, and those that it lacks.
func (a identity) compareNames(b identity) (shared, lacking int) {
	words := func(name string) []string { return strings.Fields(nameSpelling.Replace(string(mention.Fold(name)))) }
	shorter, longer := words(a.name), words(b.name)
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	isInitial := func(letter, word string) bool {
		return utf8.RuneCountInString(letter) == 1 && strings.HasPrefix(word, letter)
	}
	for _, word := range shorter {
		if at := slices.IndexFunc(longer, func(other string) bool { return word == other || isInitial(word, other) || isInitial(other, word) }); at >= 0 {
			shared, longer = shared+1, slices.Delete(longer, at, at+1)
		}
	}
	return shared, len(shorter) - shared
}

// isNamedApart reports whether both have names, and neither is a short form of the other.
func (a identity) isNamedApart(b identity) bool {
	_, lacking := a.compareNames(b)
	return lacking > 0
}

// sharesID allows for a new address, or for a partly new name at the same address, and no more:
// two workflows may each have a customer 42, and one may call everybody "guest".
func (a identity) sharesID(b identity) bool {
	switch {
	case a.id == "" || a.id != b.id:
		return false
	case a.email == "" || b.email == "":
		return !a.isNamedApart(b)
	case a.email != b.email:
		return a.name == "" || b.name == "" || mention.Fold(a.name) == mention.Fold(b.name)
	}
	shared, lacking := a.compareNames(b)
	return shared > 0 || lacking == 0
}

// mayBe reports whether an id or an address joins the two, and nothing parts them.
func (a identity) mayBe(b identity) bool {
	return a.sharesID(b) || (a.id == "" || b.id == "") && a.email != "" && a.email == b.email && !a.isNamedApart(b)
}

// Customer reads those columns, which must include the customer's.
func (r *Reader) Customer(ctx context.Context, columns string, operation uuid.UUID) (customer Customer, err error) {
	if customer.Of, err = r.Operation(ctx, operation); err != nil {
		return customer, err
	}
	who := identityOf(customer.Of)
	customer.Identified = who.id != "" || who.email != ""
	circle := circle{db: r.db.WithContext(ctx), columns: columns}
	circle.read("id = ?", operation)
	circle.readEmail(who.email)
	if ids := circle.idsAt(who.email); who.id == "" && len(ids) == 1 && !slices.ContainsFunc(circle.at(who.email), who.isNamedApart) {
		who.id = ids[0]
	}
	if who.id != "" {
		circle.read("customer_id = ? AND id IN (SELECT operation_id FROM identifiers WHERE value = ? AND kind = ?)", who.id, who.id, models.ByReference)
	}
	for _, row := range circle.rows {
		if other := identityOf(row.Operation); who.sharesID(other) {
			circle.readEmail(other.email)
		}
	}
	if circle.err != nil {
		return customer, circle.err
	}
	users, err := r.Users(ctx)
	nameOwners(circle.rows, users)
	customer.Rows, customer.Doubtful = circle.divide(who, operation)
	customer.Capped = circle.capped
	return customer, err
}

// circle gathers the operations that share an id or an email address with a customer. It keeps its first error.
type circle struct {
	db      *gorm.DB
	columns string
	rows    []models.Row
	emails  []string
	capped  bool
	err     error
}

func (c *circle) read(condition any, values ...any) {
	if c.err != nil {
		return
	}
	rows, next, err := models.ListOperations(c.db.Where(condition, values...), c.columns, models.Filter{Tab: models.TabAll}, models.Cursor{}, mostOfCustomer)
	c.rows, c.capped, c.err = append(c.rows, rows...), c.capped || next != models.Cursor{}, err
}

func (c *circle) readEmail(email string) {
	const mostEmails = 5
	switch {
	case email == "" || slices.Contains(c.emails, email):
	case len(c.emails) == mostEmails:
		c.capped = true
	default:
		c.emails = append(c.emails, email)
		c.read(models.HavingEmail(email))
	}
}

// identities holds each once.
func (c *circle) identities() []identity {
	seen := map[identity]bool{}
	for index := range c.rows {
		seen[identityOf(c.rows[index].Operation)] = true
	}
	return slices.Collect(maps.Keys(seen))
}

func (c *circle) at(email string) []identity {
	return slices.DeleteFunc(c.identities(), func(who identity) bool { return email == "" || who.email != email })
}

func (c *circle) idsAt(email string) (ids []string) {
	for _, who := range c.at(email) {
		if who.id != "" && !slices.Contains(ids, who.id) {
			ids = append(ids, who.id)
		}
	}
	return ids
}

// divide takes an address for proof only where it has no other id, and comes with no other name.
func (c *circle) divide(who identity, own uuid.UUID) (sure, doubtful []models.Row) {
	proves := map[string]bool{}
	for _, email := range c.emails {
		proves[email] = who.id == "" || !slices.ContainsFunc(c.idsAt(email), func(id string) bool { return id != who.id })
	}
	// Someone who is known by an id or an address alone could be either of two people who have it.
	holders := slices.DeleteFunc(c.identities(), func(other identity) bool { return !who.sharesID(other) })
	contested := slices.ContainsFunc(holders, func(a identity) bool {
		return slices.ContainsFunc(holders, func(b identity) bool { return !a.sharesID(b) })
	})
	if named := c.at(who.email); who.id == "" && who.name == "" {
		proves[who.email] = !slices.ContainsFunc(named, func(a identity) bool { return slices.ContainsFunc(named, a.isNamedApart) })
	}
	// What could as well be a stranger's is in nobody's sums.
	strangers := slices.DeleteFunc(c.identities(), func(other identity) bool {
		return who.sharesID(other) || (who.id == "" || other.id != who.id) && !who.isNamedApart(other)
	})
	slices.SortFunc(c.rows, func(a, b models.Row) int {
		return cmp.Or(b.SortedAt.Compare(a.SortedAt), slices.Compare(b.ID[:], a.ID[:]))
	})
	for _, row := range slices.CompactFunc(c.rows, func(a, b models.Row) bool { return a.ID == b.ID }) {
		other := identityOf(row.Operation)
		isTheirs := who.sharesID(other) || other.id == "" && proves[other.email] && !who.isNamedApart(other)
		isTheirs = isTheirs && (other == who || !slices.ContainsFunc(strangers, other.mayBe))
		if row.ID == own || isTheirs && (!contested || who.email != "" && other.email == who.email) {
			sure = append(sure, row)
		} else {
			doubtful = append(doubtful, row)
		}
	}
	return sure, doubtful
}
