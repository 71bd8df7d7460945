" Vim has no language client of its own: offer the server to vim-lsp. Neovim starts it in ftplugin/bn.lua.
if !has('nvim')
  augroup bnlang
    autocmd!
    autocmd User lsp_setup call lsp#register_server({'name': 'bnlang', 'cmd': {_ -> bnlang#server()}, 'allowlist': ['bn']})
  augroup END
endif
