scriptencoding utf-8
if exists('b:current_syntax')
  finish
endif

syntax iskeyword @,48-57,_,192-255
syntax case match

syntax keyword bnKeyword variable let query explain assert given for import if then else
syntax keyword bnWordOperator and or not in mod
syntax keyword bnConstant true false _
syntax keyword bnFunction uniform
syntax match bnFunction /\v<%(P|Pr|p|mean|variance|marginals|most_likely|d_separated|do|virtual|jeffrey|weights|noisy_or|abs|min|max|sum|count|any|all|log|exp)\ze\s*\(/
syntax match bnNumber /\v%(<\d%(_?\d)*%(\.\d%(_?\d)*)?|\.\d%(_?\d)*)%([eE][+-]?\d+)?%( ?\%)?/
syntax match bnOperator /:=\|\.\.\|[-+*/=<>~!|¬∧∨→≠≤≥≈]/
syntax region bnString start=/"/ skip=/\\./ end=/"\|$/
syntax match bnComment /#.*/ contains=@Spell

highlight default link bnKeyword Keyword
highlight default link bnWordOperator Keyword
highlight default link bnConstant Boolean
highlight default link bnFunction Function
highlight default link bnNumber Number
highlight default link bnOperator Operator
highlight default link bnString String
highlight default link bnComment Comment

let b:current_syntax = 'bn'
