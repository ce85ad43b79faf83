exports_files(
    ["mvapich2-stampede.table"],
    visibility = ["//:above_colls"],
)
