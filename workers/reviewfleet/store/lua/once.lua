-- True for one caller in the fleet every ARGV[2] seconds, or for the one (ARGV[3]) that last had it.
go_on_when_full()
local holder = call('GET', ARGV[1])
if holder and (holder ~= ARGV[3] or holder == '') then return false end
call('SET', ARGV[1], ARGV[3], 'PX', math.ceil(ARGV[2] * 1000))
return true
