not_a_file: "{{.path}} 不是普通文件"
no_folder: "目录 {{.path}} 不存在"

airflow_outside_dates: "其逻辑日期可能早于 DAG 的 start_date，或晚于 end_date"
dolphin_dry_run: "该实例是空跑"
dolphin_tasks_forbidden: "其任务可能都被设为禁止执行"
