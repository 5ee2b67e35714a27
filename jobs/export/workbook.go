package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/mask"
)

const (
	xmlHeader     = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainNamespace = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	relationTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentTypes  = "application/vnd.openxmlformats-officedocument.spreadsheetml"

	relationsStartXML   = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	packageRelationsXML = relationsStartXML + `<Relationship Id="rId1" Type="` + relationTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`

	typesStartXML = `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `.sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + contentTypes + `.styles+xml"/>`

	sheetStartXML = `<worksheet ` + mainNamespace + `><sheetViews><sheetView workbookViewId="0">` +
		`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>`
	rowEndXML   = `</row>`
	sheetEndXML = `</sheetData><autoFilter ref="A1:%[1]s%[2]d"/>` +
		`<ignoredErrors><ignoredError sqref="A1:%[1]s%[2]d" numberStoredAsText="1"/></ignoredErrors></worksheet>`

	// Text has number format 49, so that it stays text when someone edits the cell.
	stylesXML = `<styleSheet ` + mainNamespace + `><fonts count="3">` +
		`<font><sz val="11"/><name val="Calibri"/></font>` +
		`<font><b/><sz val="11"/><name val="Calibri"/></font>` +
		`<font><b/><sz val="11"/><color rgb="FFFFFFFF"/><name val="Calibri"/></font></fonts><fills count="4">` +
		`<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>` +
		`<fill><patternFill patternType="solid"><fgColor rgb="FFFFE0E0"/></patternFill></fill>` +
		`<fill><patternFill patternType="solid"><fgColor rgb="FFC00000"/></patternFill></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="6">` +
		`<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="0" fontId="0" fillId="2" borderId="0" xfId="0" applyFill="1"/>` +
		`<xf numFmtId="49" fontId="0" fillId="2" borderId="0" xfId="0" applyNumberFormat="1" applyFill="1"/>` +
		`<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>` +
		`<xf numFmtId="49" fontId="2" fillId="3" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
)

func (e *xlsxEncoder) finish(sheets []sheet, l locale.Language) error {
	var names []string
	for _, s := range sheets {
		names = append(names, sheetName(s.rule, names))
	}
	if slices.ContainsFunc(sheets, sheet.cut) {
		if err := e.notes(sheets, names, l); err != nil {
			return err
		}
		// Only the sheet's tab is visible when the file opens, so the tab itself says that rows are
		// missing.
		tab := l.Say("file:cut_several")
		if len(sheets) == 1 {
			tab = sheets[0].cutNote(l)
		}
		names = append(names, sheetName(tab, names))
	}
	return errors.Join(e.endSheet(), e.index(names), e.put("xl/styles.xml", stylesXML), e.zip.Close())
}

// notes adds a last sheet that says which of the others were cut.
func (e *xlsxEncoder) notes(sheets []sheet, names []string, l locale.Language) error {
	err := e.begin([]Column{{Name: l.Say("file:notes_sheet")}, {Name: l.Say("file:notes_rule")}, {Name: l.Say("file:notes_note")}})
	for i, s := range sheets {
		if s.cut() {
			err = errors.Join(err, e.row([]cell{{text: names[i]}, {text: mask.Cut(s.rule)}, {text: s.cutNote(l)}}))
		}
	}
	return err
}

// index writes the parts that list the sheets.
func (e *xlsxEncoder) index(names []string) error {
	var types, relations, list strings.Builder
	for i, name := range names {
		fmt.Fprintf(&types, `<Override PartName="/%s" ContentType="%s.worksheet+xml"/>`, sheetPath(i+1), contentTypes)
		fmt.Fprintf(&relations, `<Relationship Id="rId%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, i+1, relationTypes)
		fmt.Fprintf(&list, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendEscaped(nil, name), i+1)
	}
	fmt.Fprintf(&relations, `<Relationship Id="rId%d" Type="%s/styles" Target="styles.xml"/>`, len(names)+1, relationTypes)
	return errors.Join(
		e.put("xl/workbook.xml", `<workbook `+mainNamespace+` xmlns:r="`+relationTypes+`"><bookViews><workbookView/></bookViews><sheets>`+list.String()+`</sheets></workbook>`),
		e.put("xl/_rels/workbook.xml.rels", relationsStartXML+relations.String()+`</Relationships>`),
		e.put("[Content_Types].xml", typesStartXML+types.String()+`</Types>`))
}

// sheetName returns a name that Excel accepts: it has at most 31 characters, none of a few
// forbidden ones, and differs from the other names in any letter case. Excel reserves "History".
func sheetName(title string, taken []string) string {
	const maxLength = 31
	words := strings.FieldsFunc(title, func(r rune) bool {
		return strings.ContainsRune(`:：\/?*[]' `, r) || !unicode.IsPrint(r) || utf16.RuneLen(r) > 1
	})
	base := []rune(cmp.Or(strings.Join(words, " "), "rows"))
	for n, suffix := 2, ""; ; n, suffix = n+1, " "+strconv.Itoa(n) {
		name := strings.TrimSpace(string(base[:min(len(base), maxLength-len(suffix))])) + suffix
		same := func(other string) bool { return strings.EqualFold(other, name) }
		if !same("History") && !slices.ContainsFunc(taken, same) {
			return name
		}
	}
}
