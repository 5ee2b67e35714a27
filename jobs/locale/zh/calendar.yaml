unknown_year: "日历 {{.name}} 没有 {{.year}} 年的节假日，暂按周一至周五计；请在 calendars: {{\"{\"}}{{.name}}: {holidays, workdays}} 中补充，或升级 Sluice"
