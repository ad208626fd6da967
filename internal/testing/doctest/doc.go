// Package doctest holds no code, only the tests of the manual.
//
//   - A yaml block passes the configuration check, and a json block is JSON.
//   - A page's sh blocks run in order, with a real server and database, and the sandbox in Stripe's place.
//     A curl must get a 2xx, or what a following "# answers STATUS with TEXT" says.
//   - A command that cannot run here is listed in notRun with the reason. The program's flags in it are still parsed.
//   - Links, anchors, make targets, tests and source paths exist.
//   - The index names every page, the architecture every package, and the manual every command and flag.
package doctest
