;;; bn-mode.el --- Bayesian networks in .bn files  -*- lexical-binding: t; coding: utf-8 -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: languages

;;; Commentary:

;; Colours and indentation.  For errors and answers as you type, add
;; `bn-start-server' to `bn-mode-hook'.

;;; Code:

(defgroup bn nil "Bayesian networks in .bn files." :group 'languages)

(defcustom bn-program "bnlang"
  "The name or the path of the bnlang program."
  :type 'string)

(defconst bn-keywords
  '("variable" "let" "query" "explain" "assert" "given" "for" "import"
    "if" "then" "else" "and" "or" "not" "in" "mod"))

(defconst bn-functions
  '("P" "Pr" "p" "mean" "variance" "marginals" "most_likely" "d_separated" "do" "virtual" "jeffrey"
    "uniform" "weights" "noisy_or" "abs" "min" "max" "sum" "count" "any" "all" "log" "exp"))

(defface bn-number '((t :inherit font-lock-constant-face)) "The face of numbers.")
(defface bn-operator '((t :inherit font-lock-type-face)) "The face of signs such as `->'.")

(defconst bn-font-lock-keywords
  `((,(regexp-opt bn-keywords 'symbols) . font-lock-keyword-face)
    (,(concat "\\_<" (regexp-opt bn-functions t) "[ \t]*(") 1 font-lock-builtin-face)
    ("\\_<uniform\\_>" . font-lock-builtin-face)
    (,(regexp-opt '("true" "false" "_") 'symbols) . font-lock-constant-face)
    (":=\\|\\.\\." . 'bn-operator)
    (,(rx-let ((digits (seq digit (* (? "_") digit))))
        (rx (or ".."
                (group (or (seq symbol-start digits (? "." digits)) (seq "." digits))
                       (? (any "eE") (? (any "+-")) (+ digit))
                       (? (? " ") "%")))))
     (1 'bn-number nil t))
    ("[-+*/=<>~!|¬∧∨→≠≤≥≈]" . 'bn-operator)))

(defvar bn-mode-syntax-table
  (let ((table (make-syntax-table)))
    (mapc (lambda (sign) (modify-syntax-entry sign "." table)) "-+*/=<>~!|%&$¬∧∨→≠≤≥≈\"")
    (modify-syntax-entry ?# "<" table)
    (modify-syntax-entry ?\n ">" table)
    table))

(defconst bn-syntax-propertize
  (syntax-propertize-rules
   ("#.*" (0 (ignore)))
   ("\\(\"\\)\\(?:[^\"\\\\\n]\\|\\\\.\\)*\\(\"\\)" (1 "|") (2 "|")))
  "Marks the quotes that close on their own line, so that an open one leaves later lines alone.")

(defun bn-indent-line ()
  "Indent by two columns for each open bracket."
  (let ((depth (save-excursion
                 (back-to-indentation)
                 (- (car (syntax-ppss)) (if (looking-at-p "[])}]") 1 0)))))
    (if (<= (current-column) (current-indentation))
        (indent-line-to (* 2 (max depth 0)))
      (save-excursion (indent-line-to (* 2 (max depth 0)))))))

;;;###autoload
(define-derived-mode bn-mode prog-mode "bn"
  "Major mode for Bayesian networks in .bn files."
  (setq-local comment-start "# "
              font-lock-defaults '(bn-font-lock-keywords)
              syntax-propertize-function bn-syntax-propertize
              indent-line-function #'bn-indent-line
              indent-tabs-mode nil
              electric-indent-chars (cons ?} electric-indent-chars)))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.bn\\'" . bn-mode))

(defvar eglot-server-programs)
(declare-function eglot-ensure "eglot")

(with-eval-after-load 'eglot
  (add-to-list 'eglot-server-programs `(bn-mode . ,(lambda (&rest _) (list bn-program "lsp")))))

;;;###autoload
(defun bn-start-server ()
  "Start the language server through Eglot, or say what is missing."
  (interactive)
  (cond ((not (executable-find bn-program))
         (message "bnlang was not found. Install it, or set bn-program, for errors and answers."))
        ((require 'eglot nil t) (eglot-ensure))
        (t (message "Eglot was not found. Install it for errors and answers."))))

(provide 'bn-mode)
;;; bn-mode.el ends here
