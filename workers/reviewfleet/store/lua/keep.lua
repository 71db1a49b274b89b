-- Store values for a while, even in a full Redis. ARGV: for each its key, the value and the seconds.
go_on_when_full()
for at = 1, #ARGV, 3 do call('SET', ARGV[at], ARGV[at + 1], 'EX', ARGV[at + 2]) end
