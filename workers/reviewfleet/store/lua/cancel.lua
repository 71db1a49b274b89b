-- Cancel the unfinished jobs among ARGV[2..], with ARGV[1] as the reason. Returns how many.
go_on_when_full()
local count = 0
for at = 2, #ARGV do
  local status = call('HGET', job_key(ARGV[at]), 'status')
  if is_open(status) then
    count = count + 1
    end_job(ARGV[at], 'cancelled', ARGV[1])
    if status == 'running' then call('INCR', 'rf:interrupts') end
  end
end
return count
