# Why a file counts as absent.
not_a_file: "{{.path}} is not a regular file"
no_folder: "there is no folder {{.path}}"

# Why a scheduler's run succeeded without doing any work.
airflow_outside_dates: "its logical date is probably before the DAG's start_date, or after its end_date"
dolphin_dry_run: "it was a dry run"
dolphin_tasks_forbidden: "all its tasks are probably forbidden to run"
