-- Put back a unit whose message was taken by a worker that won't claim it.
go_on_when_full()
if call('HEXISTS', unit_key(ARGV[1]), 'queue') == 1 then enqueue(ARGV[1]) end
