#!/bin/sh
# Has LibreOffice (Debian's libreoffice-calc) write the workbooks in this folder. The tests need only those.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# save LOCALE ARGUMENT...
save() {
	mkdir -p "$work/profile/user"
	cat >"$work/profile/user/registrymodifications.xcu" <<-SETTINGS
		<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
		<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>$1</value></prop></item></oor:items>
	SETTINGS
	shift
	soffice "-env:UserInstallation=file://$work/profile" --headless --convert-to xlsx --outdir . "$@" >/dev/null
}

# typed LOCALE NUMBER SMALL LARGE TIME: each value is entered as a person in that locale would type it,
# so that LibreOffice chooses the cell's type and format. NUMBER is Windows' for the locale.
typed() {
	cat >"$work/$1.csv" <<-ROWS
		Key;Payment;Amount;Failed at;Customer;Ticket
		small;ch_1;$3;$5;Zoë 王;1042
		large;ch_2;$4;$5;Jörg;1043
		long id;ch_3;$3;$5;Renée;12345678901234567890
		percent;ch_4;15%;$5;Sam;1045
		date;ch_5;$5;$5;Sam;1046
	ROWS
	save "$1" "--infilter=CSV:59,34,76,1,,$2,false,true" "$work/$1.csv"
}

typed en-US 1033 '$19.99' '$1,234.00' '11/3/2025 2:30 PM'
typed en-GB 2057 '£19.99' '£1,234.00' '03/11/2025 14:30'
typed de-DE 1031 '19,99 €' '1.234,00 €' '03.11.2025 14:30'
typed fr-FR 1036 '19,99 €' '1234,00 €' '03/11/2025 14:30'
typed de-CH 2055 'CHF 19.99' 'CHF 1234.00' '03.11.2025 14:30'
typed pt-BR 1046 'R$ 19,99' 'R$ 1.234' '03/11/2025 14:30'
typed sv-SE 1053 '19,99 kr' '1234 kr' '2025-11-03 14:30'
typed ja-JP 1041 '￥1,999' '￥1,234' '2025/11/03 14:30'

text() { printf '<table:table-cell office:value-type="string"><text:p>%s</text:p></table:table-cell>' "$@"; }
formula() { printf '<table:table-cell table:style-name="euro" table:formula="of:=%s"/>' "$1"; }
moment='<table:table-cell table:style-name="moment" office:value-type="date" office:date-value="2025-11-03T14:30:00"/>'
ticket='<table:table-cell table:style-name="padded" office:value-type="float" office:value="42"/>'
row() { echo "<table:table-row ${3:-}>$(text "$1" "ch_$1")$2$moment$ticket</table:table-row>"; }
header="<table:table-row>$(text Key Payment Amount 'Failed at' Ticket)</table:table-row>"
ns=urn:oasis:names:tc:opendocument:xmlns

# Formulas, merged cells, a hidden row, several sheets and a hidden one, with dates that count from 1904.
cat >"$work/worked-on.fods" <<DOCUMENT
<?xml version="1.0" encoding="UTF-8"?>
<office:document office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.spreadsheet"
 xmlns:office="$ns:office:1.0" xmlns:table="$ns:table:1.0" xmlns:text="$ns:text:1.0" xmlns:style="$ns:style:1.0"
 xmlns:number="$ns:datastyle:1.0" xmlns:of="$ns:of:1.2">
<office:automatic-styles>
 <number:currency-style style:name="N1"><number:number number:decimal-places="2" number:min-decimal-places="2" number:min-integer-digits="1"/>
  <number:currency-symbol number:language="de" number:country="DE">€</number:currency-symbol></number:currency-style>
 <number:date-style style:name="N2"><number:day/><number:text>.</number:text><number:month/><number:text>.</number:text><number:year/></number:date-style>
 <number:number-style style:name="N3"><number:number number:decimal-places="0" number:min-integer-digits="5"/></number:number-style>
 <style:style style:name="euro" style:family="table-cell" style:data-style-name="N1"/>
 <style:style style:name="moment" style:family="table-cell" style:data-style-name="N2"/>
 <style:style style:name="padded" style:family="table-cell" style:data-style-name="N3"/>
 <style:style style:name="hidden" style:family="table"><style:table-properties table:display="false"/></style:style>
</office:automatic-styles>
<office:body><office:spreadsheet>
<table:calculation-settings><table:null-date table:date-value="1904-01-01"/></table:calculation-settings>
<table:table table:name="Notes"><table:table-row>$(text 'Refunds that failed in the autumn')</table:table-row></table:table>
<table:table table:name="November">$header
 $(row noise "$(formula 0.1+0.2)")
 $(row third "$(formula 100/3)")
 $(row rounded "$(formula 'ROUND(100/3;2)')")
 $(row error "$(formula 1/0)")
 $(row filtered "$(formula 5)" 'table:visibility="collapse"')
 $(row upper '<table:table-cell table:style-name="euro" office:value-type="float" office:value="60" table:number-rows-spanned="2"/>')
 $(row lower '<table:covered-table-cell/>')
</table:table>
<table:table table:name="December">$header $(row later "$(formula 12.5)")</table:table>
<table:table table:name="Old" table:style-name="hidden">$header $(row old "$(formula 99)")</table:table>
</office:spreadsheet></office:body></office:document>
DOCUMENT
save de-DE "$work/worked-on.fods"
