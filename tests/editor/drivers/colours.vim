" Writes, for each file, the syntax group of each of its characters.
let result = []
for file in argv()
  execute 'edit' fnameescape(file)
  let groups = []
  for line in range(1, line('$'))
    let column = 1
    for character in str2list(getline(line))
      call add(groups, synIDattr(synID(line, column, 1), 'name'))
      let column += len(nr2char(character))
    endfor
    call add(groups, '')
  endfor
  call add(result, groups)
endfor
call writefile([json_encode(result)], 'colours.json')
quitall!
