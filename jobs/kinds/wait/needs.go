package wait

import (
	"context"
	"path"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// Needs implements doctor.Needer.
func (s *SQL) Needs(a jobs.Attempt) []doctor.Need {
	query, _ := s.render(a) // checked at load
	return doctor.OfQuery(s.source, query)
}

// Needs implements doctor.Needer: that each folder can be looked in. The files need not be there.
func (f *File) Needs(a jobs.Attempt) (needs []doctor.Need) {
	for _, template := range f.paths {
		file := render(template, a.Slot)
		needs = append(needs, doctor.Need{
			Source: f.source, What: "folder " + path.Dir(file), Remedy: "correct the job's `path`, or let the account list the folder",
			Try: func(ctx context.Context, b *doctor.Bench) error {
				return b.Once(path.Dir(file), func() error {
					_, err := f.folders.Find(ctx, Search{Path: file, Final: true})
					return err
				})
			},
		})
	}
	return needs
}
