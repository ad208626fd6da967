// Package ui holds the layout, and the parts that more than one section of the site prints.
//
// Here and in the sections beside it, components print what they are given, verdicts included, and
// never compute it. A page is a body component that Layout puts in the frame. The strict
// Content-Security-Policy forbids inline scripts and style attributes.
package ui

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/a-h/templ"

	"recovery-inbox/internal/dossier"
	"recovery-inbox/internal/rules"
)

// Page is what the frame around a body needs to know.
type Page struct {
	dossier.Header
	Title string
	// User is the zero Actor when nobody is signed in.
	User        rules.Actor
	HasPassword bool
	// Section marks the current link of the navigation, if any.
	Section Section
	// ExtraNav follows the product's own links.
	ExtraNav []NavLink
	Now      time.Time
	Zone     *time.Location
	// CustomerLanguage is the tag of the one that the viewer last chose for a customer, if any.
	CustomerLanguage string
	// Flash says, once, what the last action did.
	Flash string
	// Search is the text in the search box.
	Search string
	// Place is the list that the page shows, or that the viewer came from.
	Place Place
	// Banner is a line above every page.
	Banner string
}

// Layout returns the whole document. Components in the body can ask Now, Zone
// and Viewer about the page that they are on.
func Layout(page Page, body templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return document(page, body).Render(context.WithValue(ctx, pageKey{}, &page), w)
	})
}

type pageKey struct{}

// PageOf returns the page for reading only. Outside Layout it is blank.
func PageOf(ctx context.Context) *Page {
	if page, ok := ctx.Value(pageKey{}).(*Page); ok {
		return page
	}
	return &Page{}
}

// Viewer returns who is looking at the page.
func Viewer(ctx context.Context) rules.Actor { return PageOf(ctx).User }

// Now returns the moment that the page describes, in the viewer's zone.
func Now(ctx context.Context) time.Time { return PageOf(ctx).Now.In(Zone(ctx)) }

// Zone returns the viewer's time zone, or UTC if it is not known.
func Zone(ctx context.Context) *time.Location { return cmp.Or(PageOf(ctx).Zone, time.UTC) }
