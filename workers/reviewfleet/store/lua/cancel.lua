-- Cancel the unfinished jobs among ARGV[2..], with ARGV[1] as the reason. Returns how many.
go_on_when_full()
local count = 0
for at = 2, #ARGV do
  if cancel(ARGV[at], ARGV[1]) then count = count + 1 end
end
return count
