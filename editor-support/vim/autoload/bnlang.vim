function! bnlang#indent(line) abort
  let above = prevnonblank(a:line - 1)
  let code = substitute(getline(above), '"\%([^"\\]\|\\.\)*"\|#.*', '', 'g')
  let steps = (code =~# '[{([]\s*$') - (getline(a:line) =~# '^\s*[])}]')
  return above ? max([0, indent(above) + steps * shiftwidth()]) : 0
endfunction

" The language server's command line; or an empty list, and once a message.
function! bnlang#server() abort
  let program = get(g:, 'bnlang_path', 'bnlang')
  if executable(program)
    return [exepath(program), 'lsp']
  endif
  if !exists('s:warned')
    let s:warned = 1
    echohl WarningMsg
    echomsg 'bnlang was not found. Install it, or set g:bnlang_path, for errors and answers.'
    echohl None
  endif
  return []
endfunction
