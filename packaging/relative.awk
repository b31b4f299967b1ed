# Usage: awk -f relative.awk FROM TO
# Prints the path from one folder to another. The realpath of macOS cannot.
function steps(path, parts,    all, count, i, kept) {
    count = split(path, all, "/")
    for (i = 1; i <= count; i++) if (all[i] != "" && all[i] != ".") parts[++kept] = all[i]
    return kept
}

BEGIN {
    from_count = steps(ARGV[1], from)
    to_count = steps(ARGV[2], to)
    while (shared < from_count && shared < to_count && from[shared + 1] "" == to[shared + 1] "") shared++
    for (i = shared + 1; i <= from_count; i++) path = path "/.."
    for (i = shared + 1; i <= to_count; i++) path = path "/" to[i]
    print path == "" ? "." : substr(path, 2)
}
