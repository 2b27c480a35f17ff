# Adds output to the folder of a job that the daemon follows, and notes how it ended.
# input folder: the job's
# input output: what it has printed since the last time
# input exit_code: nothing, unless it has ended by itself
# input killed: nothing, or the signal that has ended it

cd "$folder" || exit
printf %s "$output" >>output.log
if [ -n "$exit_code" ]; then echo "$exit_code" >ending.new && mv ending.new exit_code; fi
if [ -n "$killed" ]; then echo "$killed" >ending.new && mv ending.new killed; fi
