-- Pause an unfinished batch. The first reason stands; returns whether this one is it.
local key = batch_key(ARGV[1])
if call('EXISTS', key) == 0 or call('HEXISTS', key, 'finished') == 1 then return false end
go_on_when_full()
if call('HSETNX', key, 'paused', ARGV[3]) == 0 then return false end
call('HSET', key, 'pause_cause', ARGV[2])
call('INCR', 'rf:interrupts')
return true
