unknown_year: "the calendar {{.name}} does not know the holidays of {{.year}}, and counts Monday to Friday; list them under calendars: {{\"{\"}}{{.name}}: {holidays, workdays}}, or upgrade Sluice"
