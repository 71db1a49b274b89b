-- Pause an unfinished batch. ARGV: batch, cause, reason.
local key = batch_key(ARGV[1])
if call('EXISTS', key) == 0 or call('HEXISTS', key, 'finished') == 1 then return false end
go_on_when_full()
return pause(unpack(ARGV))
